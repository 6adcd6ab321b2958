extends: base.spec.yaml
start: ${{ vars.base }}/hosts/1

http:
  allow: [127.1.0.0/16]

parsers:
  list:
    follow:
      - {select: a.book, parse: book}
      - {select: a.host}

  book:
    items:
      book:
        each: article.book
        fields:
          id: {select: "@data-id", type: int}
          title: h1
          price: {select: .price, type: decimal}
          copies: {select: .copies, regex: '(\d+) of', type: int}
          barcode: {select: "dt:contains(Barcode) + dd", type: int}
          subjects: {select: .subjects li, all: true}
