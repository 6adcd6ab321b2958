start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
sinks:
  - file: products.xls
  - file: products.xml
