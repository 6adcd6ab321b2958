start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          price: {select: .price, type: decimal}
          double: {expr: item.pirce * 2}
