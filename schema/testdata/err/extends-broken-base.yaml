start: https://books.example/
extends: parts/broken.yaml
http:
  robot: false
parsers:
  book:
    follow: a
