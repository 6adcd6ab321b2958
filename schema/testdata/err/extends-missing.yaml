start: https://books.example/
extends: parts/absent.yaml
parsers:
  book:
    follow: a
