start:
  - url: https://books.example/
    render: chromium
parsers:
  book:
    follow: a
