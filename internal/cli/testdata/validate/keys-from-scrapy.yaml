start_urls: [https://shop.example.com/]
parsers:
  product:
    follow:
      - css: a.item
        callback: product
        meta: {shelf: h1}
        params: {view: full}
