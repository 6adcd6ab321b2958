start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
hooks:
  begin:
    - sql: delete from product
  end:
    - run: [./publish.sh, "${{ item.title }}"]
