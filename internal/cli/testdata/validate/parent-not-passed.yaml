start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          city: {expr: parent.city}
    follow:
      - select: a
        with:
          town: h1
