# Products from their schema.org data, which outlasts a redesign of the page.
#   crawlrun run specs/json-ld.yaml -o products.csv
vars:
  base: https://shop.example.com

start:
  - sitemap: ${{ vars.base }}/sitemap-products.xml

parsers:
  product:
    items:
      product:
        each: script[type='application/ld+json']
        when: item.ld != nil
        key: sku
        fields:
          # A script holds one thing, a list of them, or a @graph of them. A thing may have several types.
          ld:
            select: $
            expr: |
              let things = flatten(map(flatten([value]), #["@graph"] ?? #));
              find(things, "Product" in flatten([#["@type"]]))
            hidden: true
          offer:
            expr: first(flatten([item.ld.offers]))
            hidden: true
          sku: {expr: item.ld.sku}
          name: {expr: item.ld.name}
          brand:
            expr: item.ld.brand?.name
          price: {expr: item.offer.price, type: decimal}
          currency: {expr: item.offer.priceCurrency}
          in_stock: {expr: item.offer.availability endsWith "InStock"}

tests:
  - name: a product in a graph
    url: ${{ vars.base }}/p/kettle
    file: tests/json-ld/graph.html
    expect: tests/json-ld/graph.expect.json
  - name: a product in a script of its own
    url: ${{ vars.base }}/p/pan
    file: tests/json-ld/plain.html
    expect: tests/json-ld/plain.expect.json
