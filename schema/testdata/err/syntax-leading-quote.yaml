start: https://books.example/
parsers:
  book:
    empty: "none" in body
