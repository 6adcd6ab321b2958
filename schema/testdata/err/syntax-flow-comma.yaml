start: https://books.example/
retry: {retries: 2 backoff: 1s}
parsers:
  book:
    follow: a
