start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
tests:
  - parser: products
    file: product.html
