# Takes stock once a week of the books listed in book_task. Needs --database.
name: stocktake
vars:
  base: http://127.0.0.1:8700
  concurrency: 32
  lease: 30s

tasks:
  table: book_task
  batch:
    every: 7d
  on_failed:
    note: ${{ error }}

start:
  - url: ${{ vars.base }}/book/${{ task.id }}

queue:
  lease: ${{ vars.lease }}

http:
  concurrency: ${{ vars.concurrency }}
  per_host: ${{ vars.concurrency }}

parsers:
  book:
    rules:
      - when: status == 404
        then: fail
        reason: discarded
        permanent: true
    page:
      copies:
        select: .copies
        regex: '(\d+) of'
        type: int
        required: true
    update:
      - when: page.copies == 0
        set:
          note: all on loan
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
          counted_on:
            expr: batch.date
            type: date

sinks:
  - table: book
