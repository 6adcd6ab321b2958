start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          first: li:first
          third: li:eq(2)
          shown: p:visible
