start: https://books.example/
parsers:
  book:
    empty: !exists(".book")
