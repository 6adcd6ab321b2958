start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          a: {expr: response.url}
          b:
            expr: response.meta["city"]
          c: {expr: meta.city}
          d: {expr: request.url}
