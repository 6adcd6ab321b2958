start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          id: {select: a, regex: 'id=(\d+'}
