start: https://books.example/
http:
  delay: [3s, 1s]
parsers:
  book:
    follow: a
