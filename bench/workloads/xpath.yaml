build: ../../internal/testsite/cmd
command: ["{program}", -port, "0", -for, 6h, -books, "{records}", -size, "{bytes}"]
answers: /_answers
records_per_list: 20
spec: xpath.spec.yaml

colly:
  language: xpath
  start: /shelf/1
  lists: //nav[@class='shelves']/a
  details: //li[@class='spine']/a
  record: //article[contains(@class, 'book')]
  fields:
    - {name: id, attr: data-id, number: true}
    - {name: title, select: ./h1}
    - {name: price, select: ".//span[@class='price']", number: true}
    - {name: copies, select: ".//p[starts-with(., 'On the shelf')]", regex: '(\d+) of', number: true}
    - {name: barcode, select: ".//dt[.='Barcode']/following-sibling::dd[1]", number: true}
    - {name: subjects, select: ".//ul[@class='subjects']/li", all: true}
