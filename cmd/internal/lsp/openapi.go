package lsp

// What a service's OpenAPI document adds to completion and to hovers.

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/graphc/graphc/cmd/internal/faults"
	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl"
)

// An apiSpot is a place at which a document may have something to say.
type apiSpot struct {
	place []string // for [compiler.Result.APIEntries]
	// before and after are the rest of the name around the cursor's word, such as the `X-` of a header.
	before, after string
	// valueOf is the key whose value the cursor is in, if it is in one.
	valueOf string
}

// apiSpotAt is nil where no document has a say. The probe is not in an expression.
func apiSpotAt(at *probe) *apiSpot {
	text, _ := at.value.Scalar.(string)
	if at.isKey {
		text = at.key.Text
	}
	path := slices.DeleteFunc(at.path(), func(key string) bool { return key == listItem })
	s := new(apiSpot)
	s.before, s.after, _ = strings.Cut(text, marker)
	service, component, dotted := strings.Cut(s.before, ".")
	switch last := len(path) - 1; {
	case dotted && !at.isKey && slices.Contains(shapesAt(at.path()), language().Defs["schemaName"]):
		s.place, s.before = []string{"services", service}, component
	case len(path) < 4 || path[2] != "http", at.isKey && len(path) == 4:
		return nil
	case at.isKey:
		s.place = path[:last]
	case path[3] == "url":
		start := strings.LastIndex(s.before, "/") + 1
		s.place, s.before = append(path, s.before[:start]), s.before[start:]
	case len(path) == 4:
		s.place = path
	default:
		s.place, s.valueOf = path[:last], path[last]
	}
	return s
}

func (s *apiSpot) isURL() bool { return len(s.place) == 5 && s.place[3] == "url" }

// offerAPI reports whether it has offered anything.
func (d *document) offerAPI(m *menu, at *probe, word dsl.Span, cursor int) bool {
	s := apiSpotAt(at)
	if s == nil || !strings.HasSuffix(d.source.Text[:word.Start], s.before) {
		return false
	}
	typed := m.typed
	m.typed = d.rangeOf(dsl.Span{Start: word.Start - len(s.before), End: cursor})
	defer func() { m.typed = typed }()
	suffix := ""
	switch rest := strings.TrimLeft(d.source.Text[word.End:], " "); {
	case at.isKey && (rest == "" || !strings.ContainsAny(rest[:1], `:"'`)):
		suffix = ": "
	case s.isURL() && s.place[4] == "":
		return false // a path starts with `/`
	case !at.isKey && s.valueOf == "" && len(s.place) == 4 && s.place[3] != "method":
		return false // such as `query: `, which needs a mapping first
	}
	for _, entry := range d.workspace.compile(d.path, at.text).APIEntries(s.place...) {
		switch {
		case s.valueOf == "" && (!at.isKey || at.parent.value.Field(entry.Name) == nil):
			m.offer(kindField, entry.Name, suffix, entry.Detail, plainParagraphs(entry.Description))
		case s.valueOf == entry.Name:
			for _, value := range entry.Values {
				m.offer(kindKeyword, value, "", "", "")
			}
		}
	}
	return len(m.items) > 0
}

// aboutAPI explains a path, a method, a parameter, a field of the body or a component.
func (d *document) aboutAPI(at *probe, word string) []string {
	s := apiSpotAt(at)
	if s == nil || s.valueOf != "" {
		return nil
	}
	if len(s.place) > 3 && (s.place[3] == "url" || s.place[3] == "method") {
		return aboutEntry(d.compiled().APIEntries(s.place[:3]...), func(string) bool { return true })
	}
	name := s.before + word + s.after
	return aboutEntry(d.compiled().APIEntries(s.place...), func(other string) bool {
		return other == name || s.place[len(s.place)-1] == "headers" && strings.EqualFold(other, name)
	})
}

func aboutEntry(entries []compiler.APIEntry, isWanted func(name string) bool) []string {
	for _, entry := range entries {
		if isWanted(entry.Name) {
			return []string{faults.CodeSpan(strings.TrimSuffix(entry.Name+": "+entry.Detail, ": ")), plainParagraphs(entry.Description)}
		}
	}
	return nil
}

var replyChain = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\w.])result((?:\??\.\w+|\[\w*\])*)\??\.$`)
})

// replyDescriptions has, in Markdown, what the document says of each field that may follow a fragment such as `result.items[0].`.
func (d *document) replyDescriptions(at *probe, f fragment) map[string]string {
	chain, path := replyChain().FindStringSubmatch(f.code), at.path()
	if isInRule(path) {
		return ruleNodeDescriptions(f)
	}
	if chain == nil || len(path) < 2 {
		return nil
	}
	place := []string{path[0], path[1], "result"}
	for _, step := range strings.Split(chain[1], ".")[1:] {
		place = append(place, step[:wordAround(step, 0).End])
	}
	descriptions := map[string]string{}
	for _, entry := range slices.Backward(d.workspace.compile(d.path, at.text).APIEntries(place...)) {
		descriptions[entry.Name] = plainParagraphs(entry.Description)
	}
	return descriptions
}

func (m *menu) describe(descriptions map[string]string) {
	for i, item := range m.items {
		if text := descriptions[item.Label]; text != "" {
			m.items[i].Documentation = markdown(text)
		}
	}
}

// plainParagraphs is plain for a long text. A document is a stranger's, so its links and images stay text.
func plainParagraphs(text string) string {
	var paragraphs []string
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(text, "\r\n", "\n"), "\n\n") {
		if paragraph = plain(paragraph); paragraph != "" {
			paragraphs = append(paragraphs, paragraph)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}
