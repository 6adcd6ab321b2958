start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          id: .id
    follow:
      - url: /reviews/${{ item.id }}
