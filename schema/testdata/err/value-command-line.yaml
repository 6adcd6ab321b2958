start: https://books.example/
hooks:
  end:
    - run: ./publish.sh books.csv
parsers:
  book:
    follow: a
