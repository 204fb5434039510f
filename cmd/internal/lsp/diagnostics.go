package lsp

import (
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// diagnostics lists by URI what the open graphs' compilations found. A
// mistake in a subgraph or a shared file is met once for each graph that includes it.
func (w workspace) diagnostics() map[string][]diagnostic {
	type identity struct {
		diag.Location
		message string
	}
	seen := map[identity]bool{}
	byURI := map[string][]diagnostic{}
	for uri := range w.documents {
		byURI[uri] = []diagnostic{}
	}
	for _, uri := range slices.Sorted(maps.Keys(w.documents)) {
		d := w.documents[uri]
		for _, found := range d.found() {
			if id := (identity{found.Location, found.Message}); !seen[id] {
				seen[id] = true
				in := d.bufferOf(found.File).uri
				byURI[in] = append(byURI[in], d.convert(found))
			}
		}
	}
	return byURI
}

// bufferOf returns a file of the document's compilation.
func (d *document) bufferOf(path string) buffer {
	if path == d.path {
		return d.buffer
	}
	if open := d.workspace.at(path); open != nil {
		return open.buffer
	}
	source := d.compiled().Source(path)
	if _, ok := d.closed[path]; !ok {
		d.closed[path] = newBuffer(d.workspace.uriOf(path), source)
	}
	return d.closed[path]
}

func (d *document) locate(at diag.Location) location {
	b := d.bufferOf(at.File)
	return location{b.uri, b.rangeOf(b.spanAt(at))}
}

func (d *document) convert(found diag.Diagnostic) diagnostic {
	shown := diagnostic{Range: d.locate(found.Location).Range, Severity: severityError, Code: string(found.Code), Source: "graphc", Message: found.Message}
	if found.Severity == diag.Warning {
		shown.Severity = severityWarning
	}
	if found.Help != "" {
		shown.Message += "\nhelp: " + found.Help
	}
	for _, note := range found.Related {
		shown.Related = append(shown.Related, related{d.locate(note.Location), note.Message})
	}
	return shown
}

// quickFixes offers the fixes of the diagnostics on the lines of a range.
func (d *document) quickFixes(p *params) ([]codeAction, error) {
	actions := []codeAction{}
	for _, found := range d.found() {
		if found.File != d.path || found.EndLine-1 < p.Range.Start.Line || found.Line-1 > p.Range.End.Line {
			continue
		}
		offer := func(title string, span dsl.Span, text string) {
			actions = append(actions, codeAction{
				Title: strings.ToUpper(title[:1]) + title[1:], Kind: "quickfix",
				Diagnostics: []diagnostic{d.convert(found)}, Edit: d.edit(textEdit{d.rangeOf(span), text}),
			})
		}
		if fix := found.Fix; fix != nil {
			offer(fix.Title, d.spanAt(fix.Location), fix.Text)
		} else if found.Code == "missing-else" {
			d.offerElse(d.spanAt(found.Location), offer)
		}
	}
	return actions, nil
}

// offerElse adds a last route to the edge with a key, in the edge's own style.
func (d *document) offerElse(key dsl.Span, offer func(title string, span dsl.Span, text string)) {
	text := d.source.Text
	root, _, _ := dsl.ParseData(d.path, []byte(text))
	spot := search(root, func(s *spot) bool { return s.key.Span == key })
	if spot == nil || len(spot.value.Items) == 0 {
		return
	}
	list, targets := spot.value, []string{"end"}
	if spot.key.Text == "fallback" { // `end` would swallow the failure
		targets = []string{"fail", "dead_letter"}
	}
	for _, target := range targets {
		var at int
		var route string
		if text[list.Span.Start] == '[' {
			// A last item that is an alias has its span at the anchor.
			if at = list.Items[len(list.Items)-1].Span.End; at <= list.Span.Start {
				at = len(strings.TrimRight(text[:list.Span.End-1], ", \t\r\n"))
			}
			if route = ", {else: " + target + "}"; text[key.Start] == '"' {
				route = `, {"else": "` + target + `"}`
			}
		} else {
			at = lineAround(text, list.Span.End).End
			indent := list.Span.Start - lineAround(text, list.Span.Start).Start
			route = lineBreakOf(text) + strings.Repeat(" ", indent) + "- else: " + target
		}
		offer("Add `else: "+target+"`", dsl.Span{Start: at, End: at}, route)
	}
}

func lineBreakOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
