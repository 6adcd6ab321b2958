start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
  review:
    items:
      review:
        fields:
          text: p
