database: sqlite:shop.db
tasks:
  table: shop_task
start: https://shop.example.com/
parsers:
  product:
    follow: a
    update:
      - set: {state: 2}
