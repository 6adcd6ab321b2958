start:
  - file: urls.txt
    sitemap: https://books.example/sitemap.xml
parsers:
  book:
    follow: a
