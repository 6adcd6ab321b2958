# A price for every hotel in a table, once a week. Run it from cron as often as
# you like: it resumes an open batch, opens one that is due, or exits.
#   create table hotel_task (id int primary key, state int not null default 0, note varchar(200), rooms int);
#   crawlrun run specs/weekly-batch.yaml --database mysql://user:password@host/db
# For a fleet, add --redis URL, and start workers with --role worker.
vars:
  base: https://hotels.example.com

database: sqlite:hotels.db

tasks:
  table: hotel_task
  on_failed:
    note: ${{ error }}
  batch:
    every: 7d

start:
  - url: ${{ vars.base }}/hotel/${{ task.id }}

rules:
  # Later batches leave a permanent failure at -1. They try any other again.
  - {when: status == 410, then: fail, permanent: true, reason: closed for good}

parsers:
  hotel:
    page:
      full: {expr: exists(".fully-booked")}
      rooms: {select: .rooms-left, type: int}
    items:
      price:
        when: not page.full
        key: [hotel_id, week]
        fields:
          hotel_id: {expr: task.id, type: int}
          week: {expr: batch.date, type: date}
          price: {select: .price, type: decimal, required: true}
    # Written to the task's row once its item is stored.
    update:
      - when: page.full
        set: {note: fully booked, rooms: 0}
      - when: page.rooms != nil
        set:
          note: ""
          rooms: ${{ page.rooms }}

sinks:
  - table: hotel_price

tests:
  - name: a hotel with rooms
    url: ${{ vars.base }}/hotel/1
    task: {id: 1}
    file: tests/weekly-batch/open.html
    expect: tests/weekly-batch/open.expect.json
  - name: a hotel that is full
    url: ${{ vars.base }}/hotel/2
    task: {id: 2}
    file: tests/weekly-batch/full.html
    expect: tests/weekly-batch/full.expect.json
