start:
  - url: https://shop.example.com/list/${{ task.page }}
    for:
      page: range(1, 50)
parsers:
  product:
    items:
      product:
        fields:
          title: h1
