start: https://books.example/
tasks:
  batch:
    reset: false
parsers:
  book:
    follow: a
