start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
tasks:
  table: shop_task
  on_done:
    note: ${{ error }}
