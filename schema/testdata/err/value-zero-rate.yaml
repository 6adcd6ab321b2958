start: https://books.example/
http:
  rate: 0/s
parsers:
  book:
    follow: a
