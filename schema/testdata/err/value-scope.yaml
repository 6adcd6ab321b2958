start: https://books.example/
dedup:
  items: always
parsers:
  book:
    follow: a
