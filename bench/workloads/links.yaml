build: ../sites
command: ["{program}", -books, "{records}", links]
answers: /_answers
records_per_list: 1
spec: links.spec.yaml

colly:
  start: /wiki/1
  lists: a
  record: article.book
  fields:
    - {name: id, attr: data-id, number: true}
    - {name: title, select: h1}
    - {name: price, select: .price, number: true}
    - {name: copies, select: .copies, number: true}
    - {name: barcode, select: .barcode, number: true}
    - {name: subjects, select: .subjects li, all: true}
