openapi: 3.1.0
info: {title: CRM, version: "2"}
paths:
  /customers:
    get:
      summary: Lists customers, a page at a time.
      parameters:
        - {name: changed_since, in: query, schema: {type: string, format: date-time}}
        - {name: page, in: query, schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Page"}
  /customers/{id}:
    get:
      summary: Reads one customer.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The customer.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Customer"}
        "404":
          description: There is no such customer.
components:
  schemas:
    Page:
      type: object
      required: [ids, next]
      properties:
        ids: {type: array, items: {type: string}}
        next: {type: [string, "null"], description: A link to the next page.}
    Customer:
      type: object
      required: [id, name]
      properties:
        id: {type: string}
        name: {type: string}
        note: {type: string}
