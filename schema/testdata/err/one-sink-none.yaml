start: https://books.example/
sinks:
  - items: book
parsers:
  book:
    follow: a
