start: https://shop.example.com/
parsers:
  product:
    follow: a.item
    next:
      max: 10
      query:
        page: ${{ page + 1 }}
