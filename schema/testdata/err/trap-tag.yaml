start: https://books.example/
parsers:
  book:
    follow: a
    empty: !page.more
    next:
      while: ! exists(".last")
      select: a.next
