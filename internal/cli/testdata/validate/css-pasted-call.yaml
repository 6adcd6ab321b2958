start: https://shop.example.com/
parsers:
  product:
    items:
      product:
        fields:
          title: response.css('h1::text').get()
          price: response.xpath('//b/text()').extract_first()
