# The project's own site. A profile for another site has these keys, and also
# `spec`, `batch.spec` and `batch.create`, which here come from internal/testsite.
# Paths are relative to the profile; this one's, to the benchmark's folder.
build: ../internal/testsite/cmd
command: ["{program}", -port, "0", -for, 6h, -books, "{records}", -size, "{bytes}", -latency, "{latency}"]
answers: /_answers
records_per_list: 20

batch:
  tasks: book_task
  items: book
  columns: [id, title, price]

colly:
  start: /shelf/1
  lists: nav.shelves a
  details: .spine a
  record: article.book
  fields:
    - {name: id, attr: data-id, number: true}
    - {name: title, select: h1}
    - {name: price, select: .price, number: true}
    - {name: copies, select: .copies, regex: '(\d+) of', number: true}
    - {name: barcode, select: "dt:contains(Barcode) + dd", number: true}
    - {name: subjects, select: .subjects li, all: true}
