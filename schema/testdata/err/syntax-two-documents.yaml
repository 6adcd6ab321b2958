start: https://books.example/
parsers:
  book:
    follow: a
---
start: https://books.example/
