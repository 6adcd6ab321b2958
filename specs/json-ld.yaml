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
        each: schema=Product
        key: sku
        fields:
          sku: $.sku
          name: $.name
          brand: {select: $.brand.name, else: $.brand}
          # These paths read one offer, or the first of a list.
          price: {select: $.offers.price, type: decimal}
          currency: $.offers.priceCurrency
          in_stock: {select: $.offers.availability, expr: value endsWith "InStock"}

tests:
  - name: a product in a graph
    url: ${{ vars.base }}/p/kettle
    file: tests/json-ld/graph.html
    expect: tests/json-ld/graph.expect.json
  - name: a product in a script of its own
    url: ${{ vars.base }}/p/pan
    file: tests/json-ld/plain.html
    expect: tests/json-ld/plain.expect.json
