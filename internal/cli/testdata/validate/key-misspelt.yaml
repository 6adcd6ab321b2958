start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        key: ID
        fields:
          id: .id
