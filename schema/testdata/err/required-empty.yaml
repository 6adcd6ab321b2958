start: []
parsers: {}
