# The title of every page of the PostgreSQL manual: a crawl of a whole site.
# The manual is Debian's postgresql-doc-15. Serve it, then run:
#   python3 -m http.server -b 127.0.0.1 -d /usr/share/doc/postgresql-doc-15/html 8000
#   crawlrun run specs/postgres-titles.yaml -o titles.csv
vars:
  base: http://127.0.0.1:8000

start:
  - url: ${{ vars.base }}/index.html

parsers:
  page:
    items:
      page:
        key: url
        fields:
          url: {expr: url}
          title: {select: title, required: true}
    # Links to other sites are left out, and no page is fetched twice.
    follow: a[href]

tests:
  - name: a page and its links
    url: ${{ vars.base }}/brewing.html
    file: tests/postgres-titles/page.html
    expect: tests/postgres-titles/page.expect.json
