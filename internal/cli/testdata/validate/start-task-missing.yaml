start: https://shop.example.com/item/${{ task.id }}
parsers:
  product:
    items:
      product:
        fields:
          title: h1
