start: https://books.example/
http:
  robots: no
parsers:
  book:
    follow: a
