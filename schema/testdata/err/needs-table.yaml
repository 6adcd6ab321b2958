start: https://books.example/
sinks:
  - {file: a.csv, overwrite: [price]}
parsers:
  book:
    follow: a
