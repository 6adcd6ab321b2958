start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
login:
  steps:
    - url: https://shop.example.com/token
      page:
        token: $.token
http:
  headers:
    Authorization: Bearer ${{ session.tokne }}
