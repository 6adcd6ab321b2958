strat: https://books.example/
http:
  concurency: 4
  userAgent: bookbot
parsers:
  book:
    follow: a
