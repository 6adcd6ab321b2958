# What the specs of all workloads share.
vars:
  base: http://127.0.0.1:8700
  concurrency: 32

http:
  concurrency: ${{ vars.concurrency }}
  per_host: ${{ vars.concurrency }}
