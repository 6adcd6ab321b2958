start: www.example.com/list
parsers:
  product:
    items:
      product:
        fields:
          title: h1
