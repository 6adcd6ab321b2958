# The error codes in the PostgreSQL manual: a table whose rows sit under heading rows.
# The manual is Debian's postgresql-doc-15. Serve it, then run:
#   python3 -m http.server -b 127.0.0.1 -d /usr/share/doc/postgresql-doc-15/html 8000
#   crawlrun run specs/postgres-errors.yaml -o errors.csv
vars:
  base: http://127.0.0.1:8000

start:
  - url: ${{ vars.base }}/errcodes-appendix.html

parsers:
  codes:
    items:
      error:
        each: tr:has(> td > code.symbol)
        key: code
        fields:
          code: code.literal
          condition: code.symbol
          # Along this axis, [1] is the nearest heading above the row.
          class:
            select: preceding-sibling::tr[td/@colspan][1]
            regex: ^Class \w+ — (.+)
            required: true

tests:
  - name: two classes
    url: ${{ vars.base }}/errcodes-appendix.html
    file: tests/postgres-errors/page.html
    expect: tests/postgres-errors/page.expect.json
