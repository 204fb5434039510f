package lsp

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const crmDocument = `openapi: 3.1.0
paths:
  /customers:
    get:
      summary: List customers
      description: "Newest first.\n\n![x](https://example.com/x.png)"
      parameters:
        - {name: status, in: query, description: Which ones, schema: {enum: [active, closed]}}
        - {name: limit, in: query, required: true, schema: {type: integer}}
        - {name: X-Team, in: header, description: Who asks, schema: {type: string}}
      responses:
        200: {content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/full-customer"}}}}}
    post:
      summary: Add a customer
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/full-customer"}}}}
  /customers/{id}/orders: {get: {summary: List orders}}
components:
  schemas:
    full-customer:
      description: Someone who buys
      properties:
        id: {type: integer, readOnly: true}
        address: {properties: {city: {type: string, description: The *town*}}}
`

// openCall opens a graph whose node has a body, beside the document.
func (e *editor) openCall(saved func(string) string, body string) *tab {
	e.check(os.WriteFile(filepath.Join(e.dir, "crm.yaml"), []byte(saved(crmDocument)), 0o666))
	return e.open("call.graph.yaml", saved(`name: g
services:
  crm: {base_url: "https://example.com", openapi: crm.yaml}
start: a
nodes:
  a:
    next: end
    `+strings.ReplaceAll(body, "\n", "\n    ")+"\n"))
}

const crmCall = "http:\n  service: crm\n  url: /customers"

func TestOpenAPICompletion(t *testing.T) {
	cases := []struct{ body, want, firstGives string }{
		{"http:\n  service: crm\n  url: /cu‸", "customers customers/{id}/orders", "url: /customers"},
		{"http:\n  service: crm\n  url: /customers/${{ run.id }}/‸", "orders", "}}/orders"},
		{crmCall + "\n  method: ‸", "GET POST", "method: GET"},
		{crmCall + "\n  query:\n    ‸", "status limit", " status: "},
		{crmCall + "\n  query: {status: active, ‸", "limit", ", limit: "},
		{crmCall + "\n  query: {status: ‸}", "active closed", "{status: active}"},
		{crmCall + "\n  headers:\n    X-T‸", "X-Team", " X-Team: "},
		{crmCall + "\n  json:\n    ‸", "address", " address: "},
		{crmCall + "\n  json: {address: {‸}}", "city", "{city: }"},
		{crmCall + "\nexpect: result[0].‸", "address id", "result[0].address"},
		{crmCall + "\nreturns: crm.full-‸", "full-customer", "returns: crm.full-customer"},
		{"http:\n  url: https://example.com/‸", "", ""},
	}
	asSaved(t, func(e *editor, saved func(string) string) {
		for _, c := range cases {
			b := e.openCall(saved, c.body)
			labels, items := b.completions()
			if !slices.Equal(labels, strings.Fields(c.want)) {
				e.Errorf("%q offers %q, want %q", c.body, labels, c.want)
			} else if len(items) > 0 {
				if b.apply(items[0].TextEdit); !strings.Contains(b.text, c.firstGives) {
					e.Errorf("%q becomes %q", c.body, b.text)
				}
			}
		}
		_, items := e.openCall(saved, crmCall+"\nexpect: result[0].address?.‸").completions()
		if len(items) != 1 || items[0].Documentation == nil || items[0].Documentation.Value != `The \*town\*` {
			e.Errorf("a field of the reply is offered as %+v", items)
		}
	})
}

func TestOpenAPIHover(t *testing.T) {
	cases := []struct{ body, want string }{
		{"http: {service: crm, url: /cust‸omers}", "`GET /customers`\n\nList customers\n\nNewest first.\n\n!\\[x\\](https://example.com/x.png)"},
		{crmCall + "\n  method: PO‸ST", "`POST /customers`\n\nAdd a customer"},
		{crmCall + "\n  query: {sta‸tus: active}", "`status: \"active\" | \"closed\"`\n\nWhich ones"},
		{crmCall + "\n  query: {lim‸it: 5}", "`limit: integer, required`"},
		{crmCall + "\n  headers: {x-te‸am: a}", "`X-Team: string`\n\nWho asks"},
		{crmCall + "\n  json: {address: {ci‸ty: Oslo}}", "`city: string`\n\nThe \\*town\\*"},
		{crmCall + "\nexpect: result[0].address.ci‸ty != nil", "`city: string`\n\nThe \\*town\\*"},
		{crmCall + "\nreturns: crm.fu‸ll-customer", "`full-customer`\n\nSomeone who buys"},
	}
	asSaved(t, func(e *editor, saved func(string) string) {
		for _, c := range cases {
			got := hover{Contents: &markup{}}
			e.check(e.openCall(saved, c.body).ask("hover", object{}, &got))
			if got.Contents.Value != c.want {
				e.Errorf("%q: got %q, want %q", c.body, got.Contents.Value, c.want)
			}
		}
	})
}
