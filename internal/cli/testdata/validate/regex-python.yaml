start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          a: {select: p, regex: '(\w)\1'}
          b: {select: p, regex: 'end\Z'}
          c: {select: p, regex: '[\u4e00-\u9fa5]+'}
