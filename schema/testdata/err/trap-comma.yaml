start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          title: {select: h1, h2}
