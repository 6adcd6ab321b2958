start: https://shop.example.com/
parsers:
  product:
    page:
      title: h1
