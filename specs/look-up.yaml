# Sailings that name their ports by code. The names are on another page, which is read first.
#   crawlrun run specs/look-up.yaml -o sailings.csv
vars:
  base: https://ferries.example.com
start: ${{ vars.base }}/api/ports
parsers:
  ports:
    follow:
      - url: /sailings
        parse: sailings
        with:
          rows:
            select: $.ports.*
            all: true
            fields:
              code: {expr: rowkey}
              name: $.name
            required: true
            hidden: true
          # Every later page has this map as parent.ports.
          ports:
            expr: fromPairs(map(item.rows, [.code, .name]))
  sailings:
    items:
      sailing:
        each: tr
        fields:
          leaves: column=Leaves
          # A code that the list lacks is kept as it is.
          to: {select: column=To, expr: "parent.ports[value]", else: column=To}
    next: a[rel=next]
tests:
  - name: the ports
    url: ${{ vars.base }}/api/ports
    file: tests/look-up/ports.json
    expect: tests/look-up/ports.expect.json
  - name: sailings
    parser: sailings
    url: ${{ vars.base }}/sailings
    parent: {ports: {LER: Lerwick, KOI: Kirkwall}}
    file: tests/look-up/sailings.html
    expect: tests/look-up/sailings.expect.json
