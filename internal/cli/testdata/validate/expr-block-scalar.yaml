start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          price: {select: .price, type: decimal}
          band:
            expr: |
              item.price > 100
                ? "dear"
                : item.prise > 10 ? "fair" : "cheap"
          label:
            expr: >-
              item.band + " at "
              + ulr
