vars:
  base: https://shop.example.com
start: ${{ vars.bsae }}/list
parsers:
  product:
    items:
      product:
        fields:
          title: h1
