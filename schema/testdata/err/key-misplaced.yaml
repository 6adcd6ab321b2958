start: https://books.example/
concurrency: 4
retries: 2
http:
  sinks: {file: a.csv}
parsers:
  book:
    follow: a
