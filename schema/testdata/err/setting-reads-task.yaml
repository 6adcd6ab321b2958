start: https://books.example/
database: sqlite:${{ task.id }}.db
parsers:
  book:
    follow: a
