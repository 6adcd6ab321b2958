start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          id: {select: @data-id, type: int}
