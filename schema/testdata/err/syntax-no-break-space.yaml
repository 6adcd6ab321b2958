start: https://books.example/
name: books
parsers: {book: {follow: a}}
