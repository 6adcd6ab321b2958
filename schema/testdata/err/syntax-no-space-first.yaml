start: https://books.example/
http:
  concurrency:4
  robots: false
parsers:
  book:
    follow: a
