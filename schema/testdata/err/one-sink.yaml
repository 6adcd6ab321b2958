start: https://books.example/
sinks:
  - {file: a.csv, table: book}
parsers:
  book:
    follow: a
