package action

// A service may echo a secret with any of its characters escaped, and escape
// that again: `a+b` comes back as `a\u002Bb`, `a%2bb`, `a&#43;b` or `a\\u002bb`. There are
// too many spellings to list. So the text is searched as it is, and again with
// each layer of escapes taken off, and what is found is traced back to where it
// stood. The layers are bounded, which keeps the cost linear in the text.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphc/graphc/runtime/internal/callback"
)

const (
	mask = "***"
	// maxLayers is how many times over a secret may have been escaped.
	maxLayers = 4
)

// masker has the texts to hide. None is empty.
type masker []string

type span struct{ start, end int }

func (m masker) hide(text string) string { return blank(text, m.find(text, maxLayers)) }

// hidePiece masks text that more will follow, and holds back an end that may be the start of a secret.
func (m masker) hidePiece(text string) (shown, held string) {
	cut, found := m.openEnd(text, maxLayers), m.find(text, maxLayers)
	if i := slices.IndexFunc(found, func(s span) bool { return s.end > cut }); i >= 0 {
		cut, found = min(cut, found[i].start), found[:i]
	}
	return blank(text[:cut], found), text[cut:]
}

// find gives spans that are in order, and do not overlap.
func (m masker) find(text string, layers int) []span {
	var found []span
	for _, secret := range m {
		for from := 0; ; {
			at := strings.Index(text[from:], secret)
			if at < 0 {
				break
			}
			end := from + at + len(secret)
			end += callback.RestOfToken(secret, text[end:])
			found, from = append(found, span{from + at, end}), end
		}
	}
	for _, e := range escapings {
		if layers == 0 {
			break
		}
		if undone := e.undo(text); len(undone) < len(text) {
			origin := e.origins(text)
			for _, s := range m.find(undone, layers-1) {
				found = append(found, span{origin(s.start), origin(s.end)})
			}
		}
	}
	return united(found)
}

// openEnd gives the offset from which more text could complete a secret.
func (m masker) openEnd(text string, layers int) int {
	cut := len(text)
	for _, secret := range m {
		for at := max(len(text)-len(secret)+1, 0); at < cut; at++ {
			if strings.HasPrefix(secret, text[at:]) {
				cut = at
			}
		}
	}
	for _, e := range escapings {
		if layers == 0 {
			break
		}
		if undone := e.undo(text); len(undone) < len(text) {
			cut = min(cut, e.origins(text)(m.openEnd(undone, layers-1)))
		}
	}
	return cut
}

func united(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	kept := spans[:0]
	for _, s := range spans {
		if last := len(kept) - 1; last >= 0 && s.start < kept[last].end {
			kept[last].end = max(kept[last].end, s.end)
		} else {
			kept = append(kept, s)
		}
	}
	return kept
}

func blank(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var masked strings.Builder
	from := 0
	for _, s := range spans {
		masked.WriteString(text[from:s.start])
		masked.WriteString(mask)
		from = s.end
	}
	masked.WriteString(text[from:])
	return masked.String()
}
