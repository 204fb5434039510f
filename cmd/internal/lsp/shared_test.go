package lsp

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const sharedText = `env:
  CRM_URL: {type: string, description: Where the CRM is}
schemas:
  Order: {type: object, properties: {id: string}, required: [id]}
services:
  crm: {base_url: "${{ env.CRM_URL }}", rate: 5/s}
`

const sharingText = `name: g
include: [platform.yaml]
inputs:
  order: Order
start: a
nodes:
  a:
    http:
      service: crm
      url: /${{ inputs.order.id }}
      body: ${{ file('note.md') + env.CRM_URL }}
    next: end
`

func (e *editor) saveShared(saved func(string) string) {
	e.check(os.WriteFile(filepath.Join(e.dir, "platform.yaml"), []byte(saved(sharedText)), 0o666))
	e.check(os.WriteFile(filepath.Join(e.dir, "note.md"), []byte("Hello"), 0o666))
}

func TestIncludedNames(t *testing.T) {
	asSaved(t, func(e *editor, saved func(string) string) {
		e.saveShared(saved)
		for _, c := range []struct {
			at, file     string
			line         int
			hover, offer string
		}{
			{"service: c‸rm", "platform.yaml", 5, "rate: 5/s", "crm"},
			{"order: Or‸der", "platform.yaml", 3, "Order: {id: string}", "Order"},
			{"env.CRM‸_URL", "platform.yaml", 1, "Where the CRM is", "CRM_URL"},
			{"[plat‸form.yaml]", "platform.yaml", 0, "", ""},
			{"'no‸te.md'", "note.md", 0, "", ""},
		} {
			b := e.openAt(saved, sharingText, c.at)
			var found location
			if e.check(b.ask("definition", object{}, &found)); found.URI != e.uri(c.file) || found.Range.Start.Line != c.line {
				e.Errorf("%s leads to %+v", c.at, found)
			}
			var shown hover
			if e.check(b.ask("hover", object{}, &shown)); c.hover != "" && (shown.Contents == nil || !strings.Contains(shown.Contents.Value, c.hover)) {
				e.Errorf("%s shows %+v", c.at, shown.Contents)
			}
			if labels, _ := b.completions(); c.offer != "" && !slices.Contains(labels, c.offer) {
				e.Errorf("%s offers %v", c.at, labels)
			}
		}
	})
}

func TestAnEditOfASharedFileReachesItsGraphs(t *testing.T) {
	e := start(t)
	e.saveShared(func(text string) string { return text })
	graph, shared := e.open("a.graph.yaml", sharingText), e.open("platform.yaml", sharedText)
	e.await(graph.uri)
	e.await(shared.uri)
	shared.replace("{id: string}, required: [id]", "{key: string}")
	e.await(graph.uri, "unknown-name")
	shared.replace("env.CRM_URL", "env.CRM_ULR")
	if found := e.await(shared.uri, "unknown-name"); shared.textOf(found[0].Range) != "env.CRM_ULR" {
		t.Errorf("it marks %q", shared.textOf(found[0].Range))
	}
	shared.replace("5/s", "fast")
	e.await(shared.uri, "unknown-name", "schema")
}
