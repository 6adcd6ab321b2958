start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
database: sqlite:shop.db
sinks:
  - table: product
    overwrite: [titel]
