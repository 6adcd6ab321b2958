http:
  timeout: soon
