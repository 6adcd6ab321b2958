start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          a:
            select: h1
            expr: value is None
          b:
            select: h1
            expr: value if value else "none"
          c: {expr: True}
          d:
            select: h1
            expr: value != None
