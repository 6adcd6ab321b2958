start: https://shop.example.com/
parsers:
  product:
    save: ${{ md5(url) }}.jpg
