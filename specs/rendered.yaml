# Events that a script puts on the page, with a "load more" button. It needs Chromium.
# If the script gets its data from a JSON URL, crawling that is much faster.
#   crawlrun run specs/rendered.yaml
vars:
  base: https://events.example.com

start:
  - url: ${{ vars.base }}/calendar
    render:
      wait_for: .event
      steps:
        - {click: button.more, times: 20} # or until the button is gone

parsers:
  calendar:
    items:
      event:
        each: .event
        fields:
          name: h2
          day: {select: time, type: date}

tests:
  - name: the rendered page
    url: ${{ vars.base }}/calendar
    file: tests/rendered/calendar.html
    expect: tests/rendered/calendar.expect.json
