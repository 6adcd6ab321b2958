start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
checks:
  - items.products > 100
  - fill.product.titel > 0.9
  - items.product
  - fill.product.title > 95%
  - items > 100
