extends: parts/named.yaml
start: https://books.example/
parsers:
  book:
    follow: a
