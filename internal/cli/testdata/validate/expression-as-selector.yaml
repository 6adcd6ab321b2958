start:
  - url: https://books.example/
    for: {genre: [poetry, drama]}
parsers:
  list:
    items:
      book:
        fields:
          title: h1
          genre: task.genre
          shelf: item.new
          note: css=item.title
        follow:
          - select: a
            match: ^/book/
            parse: book
            with: {title: item.title}
  book:
    items:
      review:
        fields:
          title: parent.title
