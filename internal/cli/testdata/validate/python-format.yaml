start:
  - url: https://shop.example.com/list/{page}
    for: {page: 1..5}
parsers:
  product:
    items:
      product:
        fields:
          title: h1
