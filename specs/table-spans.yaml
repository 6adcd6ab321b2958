# Ferry fares from a table whose header has two levels, and whose cells span rows and columns.
#   crawlrun run specs/table-spans.yaml -o fares.csv
vars:
  base: https://ferries.example.com

start: ${{ vars.base }}/fares

parsers:
  fares:
    items:
      fare:
        each: table.fares tr
        key: [route, season]
        fields:
          route: column=Route
          season: column=Season
          single: {select: column=Adult > Single, type: decimal}
          return: {select: column=Adult > Return, type: decimal}
          child: {select: column=Child, type: decimal}

tests:
  - name: spans in both directions
    url: ${{ vars.base }}/fares
    file: tests/table-spans/fares.html
    expect: tests/table-spans/fares.expect.json
