extends: base.spec.yaml
start: ${{ vars.base }}/api/1

parsers:
  books:
    follow: {select: "$.more[*]"}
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
