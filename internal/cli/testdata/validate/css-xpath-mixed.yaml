start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          link: a/@href
          name: div[@class='name']
          title: h1/text()
