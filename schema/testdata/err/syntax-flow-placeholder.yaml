start:
  - {url: ${{ env.SITE }}/list, parse: book}
parsers:
  book:
    follow: a
