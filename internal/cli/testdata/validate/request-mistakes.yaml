start:
  - url: https://shop.example.com/
    encoding: gbk2312
    headers:
      :authority: shop.example.com
parsers:
  product:
    items:
      product:
        fields:
          title: h1
