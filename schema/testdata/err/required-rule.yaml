start: https://books.example/
rules:
  - when: status == 404
parsers:
  book:
    follow: a
