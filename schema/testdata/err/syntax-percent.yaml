start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          day:
            select: time
            format: %d.%m.%Y
