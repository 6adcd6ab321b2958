# A search API whose requests are signed. The first answer gives the total,
# so all the other pages are queued at once instead of one after another.
#   TENDERS_KEY=... crawlrun run specs/signed-post.yaml --var keyword=bridge
vars:
  base: https://tenders.example.com
  keyword: road
  size: 20

# What reads env or now() is worked out at each attempt, so a request that
# has waited, or is retried, goes out with a fresh time and signature.
x-signed: &signed
  url: ${{ vars.base }}/api/search
  query:
    ts: ${{ now().Unix() }}
  headers:
    X-Signature: ${{ hmac_sha256(env.TENDERS_KEY, join([request.form.q, request.form.page, request.query.ts], "|")) }}

start:
  - <<: *signed
    form:
      q: ${{ vars.keyword }}
      size: ${{ vars.size }}
      page: 1

rules:
  # This API reports its errors with status 200.
  - when: exists("$.error")
    then: retry
    reason: ${{ text("$.error") }}

parsers:
  results:
    page:
      total: {select: $.total, type: int, required: true}
    items:
      tender:
        each: $.rows[*]
        key: ref
        fields:
          ref: $.ref
          title: $.title
          closes: {select: $.closes, type: date}
    follow:
      - <<: *signed
        when: depth == 0
        for:
          n: 2..ceil(page.total / vars.size)
        form:
          q: ${{ vars.keyword }}
          size: ${{ vars.size }}
          page: ${{ n }}
    empty: page.total == 0

tests:
  - name: 45 results make two more pages
    url: ${{ vars.base }}/api/search
    file: tests/signed-post/first.json
    expect: tests/signed-post/first.expect.json
  - name: an error with status 200
    url: ${{ vars.base }}/api/search
    file: tests/signed-post/busy.json
    expect: tests/signed-post/busy.expect.json
