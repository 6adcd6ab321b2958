start: https://books.example/
http:
  <<: polite
parsers:
  book:
    follow: a
