start: https://books.example/
queue:
  lease: 0s
parsers:
  book:
    follow: a
