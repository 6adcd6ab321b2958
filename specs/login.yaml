# Invoices behind a login form that has a hidden token.
#   PORTAL_PASSWORD=... crawlrun run specs/login.yaml --var user=accounts
vars:
  base: https://portal.example.com
  user: demo

# One worker logs in, and all share its cookies.
login:
  steps:
    - url: ${{ vars.base }}/login
    - submit: form
      form:
        user: ${{ vars.user }}
        password: ${{ env.PORTAL_PASSWORD }}
  ok: exists("a.logout")

rules:
  # When the session expires, the site shows the form again.
  - when: exists("input[type=password]")
    then: login

start:
  - url: ${{ vars.base }}/invoices

parsers:
  invoices:
    items:
      invoice:
        each: tr.invoice
        key: number
        fields:
          number: column=Number
          amount: {select: column=Amount, type: decimal}
          paid: {select: column=Paid, type: bool}
    next: a.older

tests:
  - name: a page of invoices
    url: ${{ vars.base }}/invoices
    file: tests/login/invoices.html
    expect: tests/login/invoices.expect.json
  - name: an expired session
    url: ${{ vars.base }}/invoices
    file: tests/login/form.html
    expect: tests/login/form.expect.json
