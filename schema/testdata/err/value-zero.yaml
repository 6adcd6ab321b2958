start: https://books.example/
http:
  concurrency: 0
parsers:
  book:
    follow: a
