name: books
