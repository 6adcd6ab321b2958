# A JSON API that is paged by a cursor, behind a bearer token.
#   ORDERS_TOKEN=... crawlrun run specs/cursor-api.yaml -o orders.jsonl
vars:
  base: https://api.example.com

http:
  rate: 5/s
  headers:
    # Read afresh for each request. It is never queued or logged.
    Authorization: Bearer ${{ env.ORDERS_TOKEN }}

start:
  - url: ${{ vars.base }}/v1/orders
    query: {limit: 100}

rules:
  - {when: status == 401, then: stop, reason: the token was refused}

parsers:
  orders:
    page:
      cursor: $.next_cursor
    items:
      order:
        each: $.data[*]
        key: id
        fields:
          id: $.id
          total: {select: $.total, type: decimal}
          placed: {select: $.created, type: datetime, format: unix}
          skus:
            select: $.lines[*].sku
            all: true
    # The same request again, with one parameter changed.
    next:
      while: page.cursor != nil
      query:
        cursor: ${{ page.cursor }}
    # An empty list is no failure, but an answer with no list is.
    empty: exists("$.data") and not exists("$.data[0]")

tests:
  - name: a page with more to come
    url: ${{ vars.base }}/v1/orders?limit=100
    file: tests/cursor-api/first.json
    expect: tests/cursor-api/first.expect.json
  - name: the last page
    url: ${{ vars.base }}/v1/orders?limit=100&cursor=b2Zm%2BMg%3D%3D
    file: tests/cursor-api/last.json
    expect: tests/cursor-api/last.expect.json
