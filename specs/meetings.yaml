# A council's meetings. Each is a heading and what follows it, with no element around them.
#   crawlrun run specs/meetings.yaml -o meetings.jsonl
vars:
  base: https://council.example.com
start: ${{ vars.base }}/meetings
parsers:
  meetings:
    items:
      meeting:
        each: main h3
        # A row also ends at the next h3.
        until: h2, hr
        key: [board, starts]
        fields:
          board: preceding-sibling::h2[1]
          starts: {select: h3, remove: .badge, type: datetime, zone: Europe/London}
          place: {select: label=Place, else: address}
          cancelled: {expr: 'exists(".badge:contains(cancelled)")'}
          papers:
            select: a
            all: true
            fields:
              title: .
              url: {select: ., type: url}
tests:
  - name: two boards
    url: ${{ vars.base }}/meetings
    file: tests/meetings/meetings.html
    expect: tests/meetings/meetings.expect.json
