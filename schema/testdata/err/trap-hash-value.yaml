start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          title: #name
