start: https://books.example/
name: ""
parsers:
  book:
    follow: a
