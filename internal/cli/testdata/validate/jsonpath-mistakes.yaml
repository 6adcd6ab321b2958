start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          a: $.data[0
          b: $.rows[?(@.kind = 'book')]
          c: $.user-name
          d: $.rows.length()
