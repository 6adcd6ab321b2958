start: https://books.example/
parsers:
  book:
    follow:
      - .book a
      - //a[.="next page"]
