start: https://books.example/
retry:
  jitter: true
parsers:
  book:
    follow: a
