start:
  - url: {{ vars.site }}
parsers:
  book:
    follow: a
