start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          year:
            select: p
            regex: "\b[0-9]{4}"
