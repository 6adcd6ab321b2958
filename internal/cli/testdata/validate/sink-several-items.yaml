start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
      review:
        fields:
          text: .review
sinks:
  - file: shop.csv
