start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          a: {select: h1, expr: value.strip()}
          b:
            select: h1
            expr: value.split("/")[0]
          c: {select: h1, expr: str(value)}
