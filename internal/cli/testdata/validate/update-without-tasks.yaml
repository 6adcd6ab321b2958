start: https://shop.example.com/
parsers:
  product:
    follow: a
    update:
      - set: {state: 1}
