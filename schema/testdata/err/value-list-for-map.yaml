start: https://books.example/
http:
  headers:
    - "Accept: text/html"
parsers:
  book:
    follow: a
