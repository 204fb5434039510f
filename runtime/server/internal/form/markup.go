package form

import (
	"fmt"
	"html"
	"maps"
	"slices"
	"strings"
)

// Page is HTML. Only its formats are markup: every value is escaped.
type Page struct{ strings.Builder }

// Add writes a format, with a value for each %s.
func (p *Page) Add(format string, values ...string) {
	escaped := make([]any, len(values))
	for i, value := range values {
		escaped[i] = html.EscapeString(value)
	}
	fmt.Fprintf(p, format, escaped...)
}

// attribute writes nothing for an empty value.
func (p *Page) attribute(name, value string) {
	if value != "" {
		p.Add(` %s="%s"`, name, value)
	}
}

func (p *Page) flag(name string, isSet bool) {
	if isSet {
		p.Add(` %s`, name)
	}
}

// AddData writes a value to be read: a text as paragraphs, a list as a list, and an object under its names.
func (p *Page) AddData(value any) { p.addData(value, 0) }

func (p *Page) addData(value any, depth int) {
	const deepest = 5 // further in, a phone has no width left
	fields, isObject := value.(object)
	items, isList := value.([]any)
	switch {
	case !isObject && !isList:
		for paragraph := range strings.SplitSeq(asBrowsersKeep(label(value)), "\n\n") {
			p.Add(`<p>%s</p>`, paragraph)
		}
	case len(fields)+len(items) == 0:
		p.Add(`<p>None</p>`)
	case depth >= deepest:
		p.Add(`<pre>%s</pre>`, label(value))
	case isList:
		p.Add(`<ul>`)
		for _, item := range items {
			p.Add(`<li>`)
			p.addData(item, depth+1)
			p.Add(`</li>`)
		}
		p.Add(`</ul>`)
	default:
		p.Add(`<dl>`)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			p.Add(`<dt>%s</dt><dd>`, name)
			p.addData(fields[name], depth+1)
			p.Add(`</dd>`)
		}
		p.Add(`</dl>`)
	}
}
