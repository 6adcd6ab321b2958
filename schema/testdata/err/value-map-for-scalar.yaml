start: https://books.example/
database:
  host: localhost
parsers:
  book:
    follow: a
