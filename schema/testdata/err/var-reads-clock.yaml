start: https://books.example/
vars:
  today: ${{ now() }}
parsers:
  book:
    follow: a
