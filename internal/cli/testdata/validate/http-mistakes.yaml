start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
http:
  allow: [https://cdn.example.com/images]
  proxy: ftp://proxy.example.com:21
