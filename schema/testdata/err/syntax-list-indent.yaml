start: https://books.example/
rules:
  - when: status == 404
  then: skip
parsers:
  book:
    follow: a
