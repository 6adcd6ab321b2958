start: https://books.example/
retry: {retries: 2
http:
  robots: false
parsers:
  book:
    follow: a
