start: https://books.example/
http:
  per_host: 1000000
parsers:
  book:
    follow: a
