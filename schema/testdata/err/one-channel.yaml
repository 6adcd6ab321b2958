start: https://books.example/
alerts:
  to:
    - slack: https://a.example/
      wecom: https://b.example/
parsers:
  book:
    follow: a
