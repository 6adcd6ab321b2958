# Every plant in a small catalogue of saved pages. It needs no network.
#   crawlrun run specs/quickstart.yaml
start:
  - url: ../testdata/site/index.html

parsers:
  list:
    follow:
      - select: .plants a
        parse: plant
    next: a[rel=next]

  plant:
    items:
      plant:
        key: id
        fields:
          id: {select: article::attr(data-id), type: int}
          name: h1
          price: {select: .price, type: decimal}
          stock: {select: .stock, regex: '(\d+) in stock', type: int, default: 0}
          plant_from: {select: .planting b, type: date, format: '%d %B %Y'}
          tags: {select: .tags li, all: true}

tests:
  - name: a plant that is sold out
    parser: plant
    file: ../testdata/site/plant/3.html
    expect: tests/quickstart/plant.expect.json
