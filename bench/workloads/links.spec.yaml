extends: base.spec.yaml
start: ${{ vars.base }}/wiki/1

parsers:
  page:
    follow: {select: a}
    items:
      book:
        each: article.book
        fields:
          id: {select: "@data-id", type: int}
          title: h1
          price: {select: .price, type: decimal}
          copies: {select: .copies, type: int}
          barcode: {select: .barcode, type: int}
          subjects: {select: .subjects li, all: true}
