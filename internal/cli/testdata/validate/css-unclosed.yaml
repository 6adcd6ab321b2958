start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          link: a[href^='/item'
