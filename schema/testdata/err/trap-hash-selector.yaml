start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          price: div #price
          note: div # fine
