extends: base.spec.yaml
start: ${{ vars.base }}/feed/1

parsers:
  feed:
    follow: {select: /rss/channel/archive/@href}
    items:
      book:
        each: //item
        fields:
          id: {select: guid, type: int}
          title: title
          price: {select: price, type: decimal}
          copies: {select: copies, type: int}
          barcode: {select: barcode, type: int}
          subjects: {select: category, all: true}
