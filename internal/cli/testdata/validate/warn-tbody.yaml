start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          a: //table/tr/td
          b: table.specs > tr > td
