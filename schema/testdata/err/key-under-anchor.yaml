start: https://books.example/
x-money: &money {select: .price, typ: decimal}
parsers:
  book:
    items:
      book:
        fields:
          price: *money
          was: {<<: *money, select: .was}
