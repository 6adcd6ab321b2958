extends: ../extends-circle.yaml
