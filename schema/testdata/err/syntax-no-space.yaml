start: https://books.example/
http:
  robots: false
  concurrency:4
parsers:
  book:
    follow: a
