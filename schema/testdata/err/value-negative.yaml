start: https://books.example/
retry:
  retries: -1
parsers:
  book:
    follow: a
