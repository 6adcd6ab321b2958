build: ../sites
command: ["{program}", -books, "{records}", -size, "{bytes}", -ca, "{ca}", broad]
answers: /_answers
records_per_list: 9
spec: broad.spec.yaml

colly:
  broad: true
  start: /hosts/1
  lists: a.host
  details: a.book
  record: article.book
  fields:
    - {name: id, attr: data-id, number: true}
    - {name: title, select: h1}
    - {name: price, select: .price, number: true}
    - {name: copies, select: .copies, regex: '(\d+) of', number: true}
    - {name: barcode, select: "dt:contains(Barcode) + dd", number: true}
    - {name: subjects, select: .subjects li, all: true}
