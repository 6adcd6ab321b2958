# A register on ASP.NET Web Forms: send its search form, then turn the pages of the grid.
#   crawlrun run specs/postback.yaml --var street=Quay -o permits.csv
vars:
  base: https://permits.example.com
  street: Harbour
start: ${{ vars.base }}/Search.aspx
parsers:
  search:
    follow:
      # The button to click. __VIEWSTATE and the other values go with it.
      - submit: input[value=Search]
        form:
          ctl00$Main$Street: ${{ vars.street }}
        parse: results
  results:
    items:
      permit:
        each: "#grid tr"
        key: number
        fields:
          number: column=Number
          work: column=Work
    next:
      # The current page is a span. The link after it is a number, or the "..." that leads to the next ten.
      submit: .pager td:has(> span) + td a
    empty: exists(".no-results")
tests:
  - name: the search form
    url: ${{ vars.base }}/Search.aspx
    file: tests/postback/search.html
    expect: tests/postback/search.expect.json
  - name: the first page
    parser: results
    url: ${{ vars.base }}/Search.aspx
    file: tests/postback/first.html
    expect: tests/postback/first.expect.json
  - name: the last page
    parser: results
    url: ${{ vars.base }}/Search.aspx
    file: tests/postback/last.html
    expect: tests/postback/last.expect.json
