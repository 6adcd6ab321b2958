start:
  - url: https://books.example/
    form: [a, b]
parsers:
  book:
    follow: a
