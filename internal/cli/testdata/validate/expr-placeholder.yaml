start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          a:
            expr: ${{ url }}
