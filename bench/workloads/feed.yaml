build: ../sites
command: ["{program}", -books, "{records}", feed]
answers: /_answers
records_per_list: 50000
spec: feed.spec.yaml

colly:
  language: xpath
  start: /feed/1
  lists: /rss/channel/archive
  record: //item
  fields:
    - {name: id, select: guid, number: true}
    - {name: title, select: title}
    - {name: price, select: price, number: true}
    - {name: copies, select: copies, number: true}
    - {name: barcode, select: barcode, number: true}
    - {name: subjects, select: category, all: true}
