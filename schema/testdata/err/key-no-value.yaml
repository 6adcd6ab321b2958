start: https://books.example/
http:
  timeout:
rules:
parsers:
  book:
    follow: a
