start: https://books.example/
parsers:
  book:
    follow:
      parse: book
