start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          number:
            select: h1
            regex: Volume #(\d+)
