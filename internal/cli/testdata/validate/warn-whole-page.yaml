start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        each: //li
        fields:
          title: //h2/text()
