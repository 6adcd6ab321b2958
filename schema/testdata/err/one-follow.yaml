start: https://books.example/
parsers:
  book:
    follow:
      - {select: a, url: /more}
