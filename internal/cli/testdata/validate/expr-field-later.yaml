start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          double: {expr: item.price * 2}
          price: {select: .price, type: decimal}
