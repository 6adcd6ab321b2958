start: https://books.example/
http:
  delay: [1s, 2s, 3s]
parsers:
  book:
    follow: a
