# Every page of a manual as Markdown, with absolute links, for a search index or a language model.
#   crawlrun run specs/docs-markdown.yaml -o manual.jsonl
vars:
  base: https://docs.example.com

start: ${{ vars.base }}/

parsers:
  page:
    items:
      page:
        key: url
        fields:
          url: {expr: url}
          title: title
          # If no one element holds the content of every page, select [as=article, "::markdown"].
          markdown: {select: main::markdown, required: true}
    follow: a[href]

tests:
  - name: a page with code and a table
    url: ${{ vars.base }}/guide/install.html
    file: tests/docs-markdown/install.html
    expect: tests/docs-markdown/install.expect.json
