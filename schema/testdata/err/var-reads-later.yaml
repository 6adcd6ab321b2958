start: https://books.example/
vars:
  wide: ${{ vars.width * 2 }}
  width: 4
http:
  concurrency: ${{ vars.wide }}
parsers:
  book:
    follow: a
