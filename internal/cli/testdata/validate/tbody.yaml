start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          a: boolean(//table/tr/td)
          b: table.specs > tr > td
