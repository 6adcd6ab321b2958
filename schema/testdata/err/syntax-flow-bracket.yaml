start: https://books.example/
parsers:
  book:
    items:
      book:
        fields:
          link: {select: a[rel=author], type: url}
