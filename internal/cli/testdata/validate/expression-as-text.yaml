vars: {sort: new}
start:
  - url: https://books.example/list?page={{ task.page }}
    for: {page: [1..5]}
    headers:
      Authorization: Bearer ${TOKEN}
      X-Key: env.KEY
    json: '{"size": 10}'
parsers:
  list:
    page: {after: $.after}
    items:
      book:
        fields: {link: $.link}
        follow:
          - url: item.link
          - url: item.php
          - url: /about/{{ id }}
    next:
      max: 5
      query:
        n: pageno + 1
        after: page.after
        sort: by ${vars.sort}
        field: "page.after"
        format: page.html
http:
  cookies:
    id: ${SESSION_ID}
