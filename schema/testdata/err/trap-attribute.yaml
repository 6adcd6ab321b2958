start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          price: [itemprop=price]
          link: [href]
