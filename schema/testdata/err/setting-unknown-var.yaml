start: https://books.example/
vars:
  width: 4
http:
  concurrency: ${{ vars.widht }}
parsers:
  book:
    follow: a
