extends: base.spec.yaml
start: ${{ vars.base }}/shelf/1

parsers:
  shelf:
    follow:
      - {select: "//li[@class='spine']/a", parse: book}
      - {select: "//nav[@class='shelves']/a"}

  book:
    items:
      book:
        each: //article[contains(@class, 'book')]
        fields:
          id: {select: "@data-id", type: int}
          title: ./h1
          price: {select: ".//span[@class='price']", type: decimal}
          copies: {select: ".//p[starts-with(., 'On the shelf')]", regex: '(\d+) of', type: int}
          barcode: {select: ".//dt[.='Barcode']/following-sibling::dd[1]", type: int}
          subjects: {select: ".//ul[@class='subjects']/li", all: true}
