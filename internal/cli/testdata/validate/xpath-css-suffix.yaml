start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: //h1::text
          link: //a/href()
