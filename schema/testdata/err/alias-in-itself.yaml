start: https://books.example/
x-loop: &loop [*loop]
parsers:
  book:
    follow: a
