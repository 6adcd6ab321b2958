start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          a: {expr: md5()}
          b:
            expr: param("id")
          c:
            expr: text("a[")
