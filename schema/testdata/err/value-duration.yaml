start: https://books.example/
http:
  timeout: 30
parsers:
  book:
    follow: a
