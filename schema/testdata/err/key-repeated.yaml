start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          title: h1
          price: .price
          title: h2
