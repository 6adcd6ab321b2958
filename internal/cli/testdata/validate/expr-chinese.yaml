start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          价格: {select: .price, type: decimal}
          说明:
            expr: '"价格是：" + string(item.价各)'
