start: https://books.example/
http:
  rate: 10
parsers:
  book:
    follow: a
