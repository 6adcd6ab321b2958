start: https://books.example/
vars:
  n: !!int 3
  list: !include [a]
parsers:
  book:
    follow: a
