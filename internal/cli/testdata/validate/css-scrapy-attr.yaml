start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          link: a::href
          image: img::attr[src]
          title: h1:text
          name: h1::text()
