start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          id: @data-id
