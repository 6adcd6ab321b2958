start: https://shop.example.com/day/${{ batch.date }}
parsers:
  product:
    items:
      product:
        fields:
          title: h1
