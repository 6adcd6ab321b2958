start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: h1
rules:
  - when: '"验证码" in body'
    then: retry
