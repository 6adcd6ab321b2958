start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          stock: {select: .stock, type: int, default: none}
