env:
  CRM_URL: {type: string, default: "http://crm.test"}
  LIMIT: {type: integer, default: 1}
secrets: [CRM_TOKEN, UNUSED_TOKEN]
services:
  crm:
    base_url: ${{ env.CRM_URL }}/v2
    auth: {bearer: "${{ secrets.CRM_TOKEN }}"}
    rate: 50/s
