# yaml-language-server: $schema=spec.schema.json
start:
  # Saved pages, so that this works offline. Put your site's URL here.
  - url: ./NAME-site/index.html

parsers:
  # The first parser reads the start page.
  list:
    follow:
      - select: .books a
        parse: book
    next: a[rel=next]

  book:
    items:
      book:
        key: id
        fields:
          id: {select: article::attr(data-id), type: int}
          title: h1
          price: {select: .price, type: decimal}

tests:
  - name: a book
    parser: book
    file: NAME-site/book-1.html
    expect: tests/NAME/a-book.expect.json
