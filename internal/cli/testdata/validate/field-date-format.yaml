start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          a: {select: time, type: date, format: YYYY-MM-DD}
          b: {select: time, type: date, format: '%d.%m'}
          c: {select: time, format: '%Y-%m-%d'}
