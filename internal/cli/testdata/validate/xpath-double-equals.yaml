start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: //div[@id=='main']
