start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          pages:
            select: .size
            regex: "(\d+) pages"
