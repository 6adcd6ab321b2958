start: https://shop.example.com/
parsers:
  product:
    page:
      cursor: $.next
    items:
      product:
        fields:
          id: $.id
    next:
      while: page.cursr != nil
      query:
        after: ${{ cursor }}
