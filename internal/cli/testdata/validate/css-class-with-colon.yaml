start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          price: span.md:text-lg
          row: div.2col
