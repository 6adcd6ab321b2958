start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          any: *[itemprop=name]
