# Reads the catalogue's API, handing each page's cursor to the next request.
name: api
vars:
  base: http://127.0.0.1:8700

start:
  - url: ${{ vars.base }}/api/books

parsers:
  books:
    page:
      next: $.next
    next:
      query:
        cursor: ${{ page.next }}
      while: page.next != nil
    items:
      book:
        each: $.books[*]
        fields:
          id: $.id
          title: $.title
          price: $.price
          copies: $.copies
          barcode: $.barcode
          subjects: $.subjects
