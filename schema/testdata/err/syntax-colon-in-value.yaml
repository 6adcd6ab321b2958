start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          cheap:
            expr: item.price < 5 ? "yes" : "no"
