# Most of the language at once: long and short forms, anchors and settings.
vars:
  site: https://library.example
  width: 16
  genres: [poetry, drama]

x-count: &count {regex: '(\d+)', type: int}

database: ${{ env.LIBRARY_DB }}
queue:
  redis: ${{ env.LIBRARY_REDIS ?? "" }}
  lease: 1m

http:
  concurrency: ${{ vars.width }}
  rate: 90/m
  delay: [200ms, 1s]
  headers: {X-Branch: 007}
  proxy: [http://one.example:3128, http://two.example:3128]

login:
  steps:
    - url: ${{ vars.site }}/login
    - url: ${{ vars.site }}/login
      form: form_of("form")
  ok: exists(".account")

start:
  - url: ${{ vars.site }}/shelf/${{ task.genre }}
    for: {genre: vars.genres}
    render:
      wait_for: .book
      steps: [{click: .more, times: 3}, {scroll: 2}, {fill: "#q", with: 茶}]
  - sitemap: ${{ vars.site }}/sitemap.xml
    parse: book

rules:
  - {when: status == 401, then: login}

parsers:
  shelf:
    follow:
      - select: .book a
        parse: book
        with: {shelf: h1}
    next: a[rel=next]
  book:
    retry: {retries: 1}
    items:
      book:
        key: isbn
        fields:
          isbn: ["script[type='application/ld+json']", $.isbn]
          书名: h1
          pages: {<<: *count, select: .size, default: 0}
          copies: {<<: *count, select: .copies}
          summary:
            select: .summary
            expr: >-
              len(value) > 200
              ? value[:200] : value

sinks:
  - file: books.csv
  - {table: book, overwrite: [copies]}

checks: items.book > 0
hooks:
  end: {run: [./publish.sh, books.csv]}
alerts:
  to:
    - dingtalk: ${{ env.DINGTALK_URL }}
      secret: ${{ env.DINGTALK_SECRET }}
