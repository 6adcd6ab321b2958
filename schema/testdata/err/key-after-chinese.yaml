start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          书名: {select: "标题", tpye: string}
