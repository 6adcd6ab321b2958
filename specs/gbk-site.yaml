# A Chinese forum whose pages are GBK and do not say so.
#   crawlrun run specs/gbk-site.yaml --var keyword=红茶
vars:
  base: https://bbs.example.com
  keyword: 绿茶

http:
  # Pages are read as GBK, and `query` and `form` are sent in it.
  encoding: gbk

start:
  - url: ${{ vars.base }}/search
    query:
      wd: ${{ vars.keyword }}

parsers:
  search:
    items:
      thread:
        each: tr.thread
        key: url
        fields:
          url: {select: a, type: url}
          title: a
          views: {select: .views, type: int, locale: zh} # 1.2万
          posted:
            select: .posted
            type: datetime
            format: ["%Y年%m月%d日 %H:%M", relative] # or 3小时前
            zone: Asia/Shanghai
    next: a:contains("下一页")
    empty: body contains "没有找到"

tests:
  - name: a page of results
    url: ${{ vars.base }}/search?wd=%C2%CC%B2%E8
    file: tests/gbk-site/search.html
    expect: tests/gbk-site/search.expect.json
  - name: no more results
    url: ${{ vars.base }}/search?wd=%C2%CC%B2%E8&p=2
    file: tests/gbk-site/none.html
    expect: tests/gbk-site/none.expect.json
