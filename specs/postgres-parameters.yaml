# Every configuration parameter in the PostgreSQL manual: terms and their definitions.
# The manual is Debian's postgresql-doc-15. Serve it, then run:
#   python3 -m http.server -b 127.0.0.1 -d /usr/share/doc/postgresql-doc-15/html 8000
#   crawlrun run specs/postgres-parameters.yaml -o parameters.csv
vars:
  base: http://127.0.0.1:8000

start:
  - url: ${{ vars.base }}/index.html

parsers:
  page:
    items:
      parameter:
        # One term may name several parameters, which share its description.
        each: dt > span.term:has(> code.varname)
        # Extensions describe theirs on their own pages, with a dot in the name.
        when: url contains "/runtime-config" or item.name contains "." and item.type != nil
        key: name
        fields:
          name: code.varname
          type: code.type
          description: ../following-sibling::dd[1]
          page: {expr: url}
    follow: a[href]
    empty: url endsWith "/legalnotice.html" # it has no links

tests:
  - name: terms with one name and with two
    url: ${{ vars.base }}/runtime-config-tea.html
    file: tests/postgres-parameters/page.html
    expect: tests/postgres-parameters/page.expect.json
