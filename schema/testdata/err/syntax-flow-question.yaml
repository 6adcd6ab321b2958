start:
  - {url: https://books.example/?page=1}
parsers:
  book:
    follow: a
