start: https://books.example/
parsers:
  book:
    items:
      book:
        each: .book
