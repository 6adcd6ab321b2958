start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
rules:
  - when: 404
    then: skip
