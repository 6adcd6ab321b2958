start:
  - url: https://books.example/${{ task.page }}
    for: {page: 1-10}
rules:
  - {when: "status in (403, 429)", then: retry}
  - {when: exists(.captcha), then: retry}
  - {when: status == 403 AND attempt > 2, then: fail}
parsers:
  list:
    items:
      book:
        fields:
          cover: {select: img, attr: src}
          link: a@href
          price: td[2]
          seen: now()
