database: jdbc:mysql://db.example.com/shop
queue:
  redis: localhost:6379
start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
