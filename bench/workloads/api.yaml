build: ../sites
command: ["{program}", -books, "{records}", api]
answers: /_answers
records_per_list: 100
spec: api.spec.yaml

colly:
  language: json
  start: /api/1
