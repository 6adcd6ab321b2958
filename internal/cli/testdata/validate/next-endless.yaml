start: https://shop.example.com/
parsers:
  product:
    follow: a.item
    next:
      query:
        page: ${{ pageno + 1 }}
