vars:
  base: https://shop.example.com
start:
  - url: ${{ vars.base }}/list
    callback: list
http:
  timeout: 30
parsers:
  list:
    follow:
      - select: div.card >
        parse: products
  product:
    items:
      product:
        key: sku
        fields:
          price: {select: .price, type: number}
          stock: {select: .stock, regex: '(?<=only )\d+'}
          worth: {expr: item.price * item.stok}
sinks:
  - file: products.xls
