start:
  - url: https://shop.example.com/list/${{ page }}
    for: {page: 1..5}
  - url: https://shop.example.com/in/${{ task.cty }}
    for: {city: [Oslo, Bergen]}
parsers:
  product:
    items:
      product:
        fields:
          title: h1
