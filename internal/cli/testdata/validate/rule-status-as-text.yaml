start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
rules:
  - when: status == "404"
    then: skip
  - when: status_code == 403
    then: retry
