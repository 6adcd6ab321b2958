# Job listings. Each row of the list passes its city down to the job's own page.
#   crawlrun run specs/list-detail.yaml -o jobs.csv
vars:
  base: https://jobs.example.com

start:
  - url: ${{ vars.base }}/jobs

rules:
  # A job can be taken down between the list and its page.
  - {when: status == 404, then: skip}

parsers:
  list:
    follow:
      - each: li.job
        select: a.title
        parse: job
        with:
          city: .city
    next: a[rel=next]
    # Without this, a page with no jobs would count as a failure.
    empty: exists(".no-jobs")

  job:
    items:
      job:
        key: url
        fields:
          url: {expr: url}
          title: {select: h1, required: true}
          city: {expr: parent.city}
          salary: {select: .salary, type: int, invalid: missing} # some say "negotiable"
          posted: {select: time::attr(datetime), type: date}

checks:
  - fill.job.city > 0.9

tests:
  - name: a list
    url: ${{ vars.base }}/jobs
    file: tests/list-detail/list.html
    expect: tests/list-detail/list.expect.json
  - name: the end of the list
    url: ${{ vars.base }}/jobs?page=2
    file: tests/list-detail/no-jobs.html
    expect: tests/list-detail/no-jobs.expect.json
  - name: a job
    parser: job
    url: ${{ vars.base }}/jobs/17
    parent: {city: Utrecht}
    file: tests/list-detail/job.html
    expect: tests/list-detail/job.expect.json
  - name: a job with no salary
    parser: job
    url: ${{ vars.base }}/jobs/18
    parent: {city: Innsbruck}
    file: tests/list-detail/negotiable.html
    expect: tests/list-detail/negotiable.expect.json
