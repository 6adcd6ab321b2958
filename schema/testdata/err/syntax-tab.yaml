start: https://books.example/
http:
	concurrency: 4
parsers:
  book:
    follow: a
