start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          书名：h1
