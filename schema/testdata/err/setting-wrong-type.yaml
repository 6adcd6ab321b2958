start: https://books.example/
vars:
  width: wide
http:
  concurrency: ${{ vars.width }}
parsers:
  book:
    follow: a
