start: https://books.example/
parsers:
  book:
    fields:
      title: h1
