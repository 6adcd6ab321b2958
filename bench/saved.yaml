# The crawlrun spec for saved pages. savedRecipe, in saved.go, reads the same fields.
vars:
  base: http://127.0.0.1:8700
  concurrency: 32

start:
  - url: ${{ vars.base }}/list

http:
  concurrency: ${{ vars.concurrency }}
  per_host: ${{ vars.concurrency }}

parsers:
  list:
    follow:
      - select: a.page
        parse: page

  page:
    items:
      page:
        fields:
          title: title
          language: html::attr(lang)
          description: meta[name=description]::attr(content)
          image: meta[property='og:image']::attr(content)
          canonical: link[rel=canonical]::attr(href)
