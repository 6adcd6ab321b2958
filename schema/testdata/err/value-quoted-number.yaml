start: https://books.example/
http:
  concurrency: "8"
parsers:
  book:
    follow: a
