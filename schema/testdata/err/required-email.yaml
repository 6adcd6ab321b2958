start: https://books.example/
alerts:
  to:
    - email: {smtp: "smtp://localhost", from: a@books.example}
parsers:
  book:
    follow: a
