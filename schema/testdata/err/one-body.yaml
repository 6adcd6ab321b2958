start:
  - url: https://books.example/
    json: {a: 1}
    form: {a: 1}
parsers:
  book:
    follow: a
