start: https://books.example/
hooks:
  end:
    - {sql: delete from today, run: [ls]}
parsers:
  book:
    follow: a
