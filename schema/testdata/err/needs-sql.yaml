start:
  - url: https://books.example/
    repeat: true
parsers:
  book:
    follow: a
