extends: base/shop.yaml
parsers:
  product:
    items:
      product:
        fields:
          double: {expr: item.prize * 2}
