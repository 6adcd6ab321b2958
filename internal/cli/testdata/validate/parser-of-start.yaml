start:
  - url: https://shop.example.com/
    parse: prodcut
parsers:
  product:
    items:
      product:
        fields:
          title: h1
