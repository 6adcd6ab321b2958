start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          ids:
            select: $.books
            expr: map(value, #.id)
