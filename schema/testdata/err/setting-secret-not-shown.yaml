start: https://books.example/
http:
  timeout: ${{ env.TOKEN }}
parsers:
  book:
    follow: a
