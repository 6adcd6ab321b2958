# One request for each row of a spreadsheet. Its "Part No" column is task.part_no.
#   crawlrun run specs/csv-seeds.yaml -o prices.csv
vars:
  base: https://parts.example.com

start:
  - file: csv-seeds.csv
    # Values are escaped for their place in the URL, and 00417 keeps its zeros.
    url: ${{ vars.base }}/part/${{ task.part_no }}

rules:
  # It shows in `crawlrun failed`, and `crawlrun retry` leaves it alone.
  - {when: status == 404, then: fail, permanent: true, reason: no such part}

parsers:
  part:
    items:
      quote:
        key: part_no
        fields:
          part_no: {expr: task.part_no}
          name: h1
          quantity: {expr: task.quantity, type: int}
          price: {select: .price, type: decimal, required: true}
          cost: {expr: item.price * item.quantity, type: decimal}

tests:
  - name: a part
    url: ${{ vars.base }}/part/00417
    task: {part_no: "00417", quantity: "3"}
    file: tests/csv-seeds/part.html
    expect: tests/csv-seeds/part.expect.json
