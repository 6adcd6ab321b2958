start: https://shop.example.com/
parsers:
  product:
    follow:
      - select: a
        match: '*/item/*'
