package compiler_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/graphc/graphc/compiler"
)

const petGraph = `name: pets
services:
  shop: {base_url: "https://example.com", openapi: api/shop.yaml}
start: fetch
nodes:
  fetch:
    http: {service: shop, url: /pets}
    expect: result.name != nil
    next: end
`

// petDocument is JSON, and so YAML too.
func petDocument(reply string) string {
	return `{"openapi": "3.1.0",
"info": {"title": "Café"},
"paths": {"/pets": {"get": {"responses": {"200": {"content": {"application/json": {"schema": ` + reply + `}}}}}}},
"components": {"schemas": {"Pet": {"properties": {"name": {"type": "string"}, "kin": {"$ref": "#/components/schemas/Pet"}}}, "Other": {"properties": {"unused_field": {}}}}}}
`
}

func compilePets(t *testing.T, graph, document string) *compiler.Result {
	t.Helper()
	return compileFS(t, fstest.MapFS{
		"main.graph.yaml": {Data: []byte(graph)},
		"api/shop.yaml":   {Data: []byte(document)},
		"api/ring.yaml":   {Data: []byte("$ref: ring.yaml")},
		"api/broken.yaml": {Data: []byte("a: [")},
		"api/.env":        {Data: []byte("type: string")},
	})
}

func TestBadDocuments(t *testing.T) {
	bomb := "openapi: 3.0.0\nx-0: &a0 [a, a]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ document, want string }{
		{"", "is empty"},
		{"# nothing", "is empty"},
		{"<html>Sign in</html>", "is not an OpenAPI document"},
		{"[1, 2]", "is not an OpenAPI document"},
		{"openapi: 4.0.0", "has the version `4.0.0`"},
		{"openapi: {}", "version"},
		{"openapi: 3.0.0\npaths: [a]", "not a mapping"},
		{"openapi: 3.0.0\npaths:\n  /a: {}\n  /a: {}", "`/a` for the second time at line 4"},
		{"openapi: 3.0.0\npaths:\n\t/a: {}", "cannot be read as JSON or YAML"},
		{"openapi: 3.0.0\ninfo: caf\xe9 au lait", "UTF-8"},
		{petDocument("{}")[:90], "cannot be read as JSON or YAML"},
		{petDocument(strings.Repeat("[", 300) + strings.Repeat("]", 300)), "nests more than 200 levels"},
		{petDocument(strings.Repeat("[", 200_000) + strings.Repeat("]", 200_000)), "cannot be read as JSON or YAML"},
		{"openapi: 3.0.0\npaths: &a {/a: *a}", "alias inside its own anchor"},
		{bomb, "has aliases that add more than"},
		{strings.Repeat(" ", 32<<20+1), "past the limit of 32 MiB"},
		{petDocument(`{"$ref": "#/components/schemas/Pat"}`), "`#/components/schemas/Pat`, where there is nothing"},
		{petDocument(`{"$ref": "ring.yaml"}`), "round in a circle"},
		{petDocument(`{"$ref": "broken.yaml"}`), "`broken.yaml` cannot be read as JSON or YAML"},
		{petDocument(`{"$ref": "lost.yaml#/Pet"}`), "`api/lost.yaml` does not exist"},
		{petDocument(`{"$ref": "https://example.com/pet.json"}`), "is a URL"},
		{petDocument(`{"$ref": "/pet.json"}`), "is not a relative path"},
		{petDocument(`{"$ref": "../../pet.json"}`), "leads out of the root"},
		{petDocument(`{"$ref": ".env"}`), "hidden file"},
		{petDocument(`{"$ref": "."}`), "is not a file"},
	} {
		found := compilePets(t, petGraph, c.document).Diagnostics
		if len(found) != 1 || found[0].Code != "bad-file" || found[0].Line != 3 || !strings.Contains(describe(found), c.want) {
			t.Errorf("%.60q: want %q, got\n%.600s", c.document, c.want, describe(found))
		}
	}
}

func TestDocumentsAsSaved(t *testing.T) {
	clean := petDocument(`{"$ref": "#/components/schemas/Pet"}`)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, document := range map[string]string{
		"clean": clean, "BOM": "\uFEFF" + clean, "UTF-16": wide, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"),
		"escaped slashes": strings.ReplaceAll(clean, "/", `\/`),
		"merge keys": `swagger: 2.0
x-reply: &reply {schema: {properties: {name: {type: string}}}}
paths: {/pets: {get: {responses: {200: {<<: *reply, description: A pet}}}}}`,
	} {
		found := compilePets(t, strings.Replace(petGraph, "result.name", "result.nmae", 1), document).Diagnostics
		if len(found) != 1 || found[0].Help != "did you mean `name`?" {
			t.Errorf("%s gives\n%s", name, describe(found))
		}
	}
}

// Written out, each of these schemas would have 2^40 parts or more.
func TestSchemasThatMultiply(t *testing.T) {
	for _, level := range []string{
		"{properties: {name: NEXT, other: NEXT}}", "{oneOf: [NEXT, NEXT]}", "{allOf: [NEXT, NEXT]}",
		"{allOf: [NEXT], anyOf: [{required: [name]}, {properties: {name: NEXT}}]}",
	} {
		document := "swagger: '2.0'\npaths: {/pets: {get: {responses: {200: {schema: {$ref: '#/definitions/0'}}}}}}\ndefinitions:\n  40: {properties: {name: {$ref: '#/definitions/0'}}}\n"
		for i := range 40 {
			document += fmt.Sprintf("  %d: %s\n", i, strings.ReplaceAll(level, "NEXT", fmt.Sprintf("{$ref: '#/definitions/%d'}", i+1)))
		}
		if found := compilePets(t, petGraph, document).Diagnostics; len(found) > 0 {
			t.Errorf("%s gives\n%s", level, describe(found))
		}
	}
}

func TestOnlyNamedComponentsAreInThePlan(t *testing.T) {
	planOf := func(graph string) string {
		p, err := compilePets(t, graph, petDocument(`{"$ref": "#/components/schemas/Pet"}`)).Plan()
		if err != nil {
			t.Fatal(err)
		}
		data, _ := json.Marshal(p)
		return string(data)
	}
	if text := planOf(petGraph); strings.Contains(text, "kin\"") {
		t.Errorf("the reply's schema is in the plan: %s", text)
	}
	if text := planOf(petGraph + "    returns: shop.Pet\n"); !strings.Contains(text, "kin\"") || strings.Contains(text, "unused_field") {
		t.Errorf("want Pet and no other schema: %s", text)
	}
}

func TestProjectReadsADocumentUntilItChanges(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "api"), 0o700); err != nil {
		t.Fatal(err)
	}
	save := func(name, text string, at int64) {
		name = filepath.Join(dir, "api", name)
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(name, time.Time{}, time.Unix(at, 0)); err != nil {
			t.Fatal(err)
		}
	}
	var project compiler.Project
	expect := func(when, want string) {
		var group sync.WaitGroup
		for i := range 4 {
			group.Go(func() {
				got := describe(project.CompileSource(filepath.Join(dir, fmt.Sprint(i, ".graph.yaml")), []byte(petGraph)).Diagnostics)
				if !strings.Contains(got, want) || (got == "") != (want == "") {
					t.Errorf("%s: want %q, got %q", when, want, got)
				}
			})
		}
		group.Wait()
	}
	save("shop.yaml", petDocument(`{"$ref": "pet.yaml"}`), 1000)
	expect("with a part missing", "does not exist")
	save("pet.yaml", "properties: {name: {}}", 1000)
	expect("with the part", "")
	save("pet.yaml", "properties: {note: {}}", 1000)
	expect("with the same size and time, so not read", "")
	save("pet.yaml", "properties: {note: {}}", 2000)
	expect("with a later time", "has no field `name`")
	for text, want := range map[string]int{"properties: {name: {}}": 0, "properties: {nome: {}}": 1} {
		unsaved := map[string][]byte{filepath.Join(dir, "api", "pet.yaml"): []byte(text)}
		if found := project.CompileUnsaved(filepath.Join(dir, "a.graph.yaml"), []byte(petGraph), unsaved).Diagnostics; len(found) != want {
			t.Errorf("with %q in an editor, got\n%s", text, describe(found))
		}
	}
}
