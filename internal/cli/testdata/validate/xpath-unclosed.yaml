start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: //div[@class='title'/text()
