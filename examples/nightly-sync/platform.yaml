# What the graphs in this folder share. Each takes only the entries that it uses:
# `customer` does not call the warehouse, so it runs without WAREHOUSE_KEY.
env:
  CRM_URL: {type: string, default: "http://127.0.0.1:8099"}
  WAREHOUSE_URL: {type: string, default: "http://127.0.0.1:8098"}

secrets: [CRM_SECRET, WAREHOUSE_KEY]

defaults:
  timeout: 30s
  retry: {max_attempts: 5, max_delay: 2m}

services:
  crm:
    base_url: ${{ env.CRM_URL }}/v2
    openapi: crm.openapi.yaml # so a misspelt path, parameter or field is found before any run
    auth:
      oauth2:
        token_url: ${{ env.CRM_URL }}/token
        client_id: reports
        client_secret: ${{ secrets.CRM_SECRET }}
        scopes: [customers.read]
    rate: 5/s

  warehouse:
    base_url: ${{ env.WAREHOUSE_URL }}
    auth:
      bearer: ${{ secrets.WAREHOUSE_KEY }}
    concurrency: 4
