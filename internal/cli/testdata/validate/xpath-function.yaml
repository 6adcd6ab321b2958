start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          a: //a[has-class("next")]
          b: //a[re:test(@href, "\d+")]
          c: //a[contain(@href, "x")]
