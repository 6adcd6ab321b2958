start: https://books.example/
extends: parts/circle.yaml
parsers:
  book:
    follow: a
