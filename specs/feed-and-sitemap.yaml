# Articles from a feed and a sitemap. Each run fetches only those that no
# earlier run has stored, and adds them to one file, so it suits cron.
#   crawlrun run specs/feed-and-sitemap.yaml
vars:
  base: https://news.example.com

dedup:
  requests: forever

start:
  # Start requests are exempt from dedup, so the feed is read at every run.
  - url: ${{ vars.base }}/feed.xml
    parse: feed
  # The pages that a sitemap lists are start requests too, so they ask for it.
  - sitemap: ${{ vars.base }}/sitemap.xml
    when: task.url contains "/story/"
    dedup: forever
    parse: article

parsers:
  feed:
    follow:
      - select: item > link
        parse: article

  article:
    items:
      article:
        key: url
        fields:
          url: {expr: url}
          title: h1
          published: {select: time::attr(datetime), type: datetime}
          paragraphs: {select: article p, all: true}

sinks:
  - file: articles.jsonl

tests:
  - name: the feed
    url: ${{ vars.base }}/feed.xml
    file: tests/feed-and-sitemap/feed.xml
    expect: tests/feed-and-sitemap/feed.expect.json
  - name: an article
    parser: article
    url: ${{ vars.base }}/story/ferry
    file: tests/feed-and-sitemap/article.html
    expect: tests/feed-and-sitemap/article.expect.json
