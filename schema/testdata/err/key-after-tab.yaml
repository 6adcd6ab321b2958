start: https://books.example/
http: {robots:	false,	prxy: none}
parsers:
  book:
    follow: a
