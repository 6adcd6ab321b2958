database: sqlite:shop.db
vars:
  city: Oslo
start:
  - sql: |
      select url from shop
      where city = '${{ vars.city }}'
parsers:
  product:
    items:
      product:
        fields:
          title: h1
