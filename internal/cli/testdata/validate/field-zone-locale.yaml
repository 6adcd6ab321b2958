start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          a: {select: time, type: datetime, zone: Asia/Beijing}
          b: {select: b, type: int, locale: german}
