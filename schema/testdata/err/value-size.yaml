start: https://books.example/
http:
  max_body: 10 megs
parsers:
  book:
    follow: a
