start: https://books.example/
vars:
  auth: ${{ env.TOKEN }}
parsers:
  book:
    follow: a
