start: https://books.example/
database: ${{ env.BOOKS_DB }}
http:
  concurrency: ${{ env.WIDTH }}
parsers:
  book:
    follow: a
