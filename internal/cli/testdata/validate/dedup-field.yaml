start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
dedup:
  items: forever
  item_fields: [titel]
