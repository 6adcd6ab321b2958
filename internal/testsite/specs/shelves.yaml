# Walks the shelves and reads the page of each book.
name: shelves
vars:
  base: http://127.0.0.1:8700
  concurrency: 32

start:
  - url: ${{ vars.base }}/shelf/1

http:
  concurrency: ${{ vars.concurrency }}
  per_host: ${{ vars.concurrency }}

parsers:
  shelf:
    follow:
      - select: .spine a
        parse: book
      - select: nav.shelves a

  book:
    rules:
      - when: status == 404
        then: skip
    items:
      book:
        each: article.book
        fields:
          id:
            select: "@data-id"
            type: int
          title: h1
          price:
            select: .price
            type: decimal
          copies:
            select: .copies
            regex: '(\d+) of'
            type: int
          barcode:
            select: ".//dt[.='Barcode']/following-sibling::dd"
            type: int
          subjects:
            select: .subjects li
            all: true
