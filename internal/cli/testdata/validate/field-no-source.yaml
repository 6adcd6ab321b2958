start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          price: {type: decimal}
