start: https://shop.example.com/
parsers:
  product:
    follow:
      - select: a.item
        parse: parse_product
