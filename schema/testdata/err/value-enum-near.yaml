start: https://books.example/
rules:
  - {when: status == 404, then: skpi}
parsers:
  book:
    follow: a
