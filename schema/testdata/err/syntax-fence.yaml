```yaml
start: https://books.example/
```
