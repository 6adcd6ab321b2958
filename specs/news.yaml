# A news site, crawled again and again. After the first run, the list is read only
# as far as it has new stories, and the sitemap says which old ones were corrected.
#   crawlrun run specs/news.yaml
vars:
  base: https://news.example.com

dedup:
  requests: forever

start:
  - url: ${{ vars.base }}/latest
    parse: list
  - sitemap: ${{ vars.base }}/sitemap.xml
    when: task.url contains "/story/"
    version: ${{ task.lastmod }}
    parse: story

parsers:
  list:
    follow:
      - select: .teaser a
        parse: story
    next:
      select: a.older
      until_seen: true

  story:
    items:
      story:
        key: url
        fields:
          url: {expr: url}
          title: h1
          paragraphs: {select: article p, all: true}

# A corrected story replaces its row, since the item has a key.
database: sqlite:news.db
sinks:
  - table: story

tests:
  - name: the list
    url: ${{ vars.base }}/latest
    file: tests/news/list.html
    expect: tests/news/list.expect.json
  - name: a story
    parser: story
    url: ${{ vars.base }}/story/bridge
    file: tests/news/story.html
    expect: tests/news/story.expect.json
