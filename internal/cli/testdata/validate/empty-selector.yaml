start: https://shop.example.com/
parsers:
  product:
    follow: a.item
    empty: .no-results
