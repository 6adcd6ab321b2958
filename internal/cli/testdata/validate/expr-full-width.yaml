start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          有货:
            expr: exists（".stock"）
          名称:
            expr: text(“h1”)
