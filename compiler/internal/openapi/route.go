package openapi

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/diag"
)

// Hole stands in a URL for text that is computed.
const Hole = "\x00"

// A segment is a part of a path between slashes, such as `pets` or `{name}.json`.
type segment struct {
	literals []string // around its parameters, so one more than those
	names    []string
	wide     bool // its value may have slashes
}

func split(path string) []string {
	return strings.FieldsFunc(path, func(char rune) bool { return char == '/' })
}

func withoutQuery(url string) string {
	if end := strings.IndexAny(url, "?#"); end >= 0 {
		return url[:end]
	}
	return url
}

func segmentsOf(template string) []segment {
	var segments []segment
	for _, rest := range split(template) {
		var s segment
		for {
			before, inside, _ := strings.Cut(rest, "{")
			name, after, closed := strings.Cut(inside, "}")
			if !closed {
				break
			}
			s.literals, s.names, rest = append(s.literals, before), append(s.names, name), after
			s.wide = s.wide || strings.ContainsAny(name, "+*")
		}
		s.literals = append(s.literals, rest)
		segments = append(segments, s)
	}
	return segments
}

// markWideSegments reads GitHub's mark for a parameter such as a file's path.
func (p *Path) markWideSegments(parameters []*node) {
	for _, parameter := range parameters {
		if parameter = parameter.resolved(); parameter.get("x-multi-segment").isTrue() {
			for i, s := range p.segments {
				p.segments[i].wide = s.wide || slices.Contains(s.names, parameter.get("name").text())
			}
		}
	}
}

// A fit is how well a part of a URL matches a segment.
type fit uint8

const (
	fitsNot     fit = iota
	fitsPerhaps     // it depends on what is computed
	fitsParameter
	fitsPattern // such as `{name}.json`
	fitsLiteral
)

func (s segment) fit(text string) fit {
	first, last := s.literals[0], s.literals[len(s.literals)-1]
	switch {
	case s.names == nil && (text == first || unescape(text) == first):
		return fitsLiteral
	case len(s.names) == 1 && first == "" && last == "":
		return fitsParameter
	case s.names != nil && hasInOrder(text, s.literals):
		return fitsPattern
	}
	given := strings.Split(text, Hole)
	if len(given) == 1 {
		return fitsNot
	}
	start, end := given[0], given[len(given)-1]
	if s.names == nil && hasInOrder(first, given) || s.names != nil &&
		(strings.HasPrefix(first, start) || strings.HasPrefix(start, first)) && (strings.HasSuffix(last, end) || strings.HasSuffix(end, last)) {
		return fitsPerhaps
	}
	return fitsNot
}

// hasInOrder reports whether a text is two or more pieces with anything between them.
func hasInOrder(text string, pieces []string) bool {
	text, ok := strings.CutPrefix(text, pieces[0])
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, text, ok = strings.Cut(text, piece)
		}
	}
	return ok && strings.HasSuffix(text, pieces[len(pieces)-1])
}

// Route is where a call leads.
type Route struct {
	// Path is nil if the document has none for it, or if it is Uncertain.
	Path *Path
	// Uncertain is set if the path depends on what is computed.
	Uncertain bool
	// Values has the URL's segment for each parameter that fills one, counted back from its end, which is 1.
	Values map[string]int

	// Squeezed is the path that was probably meant, if one computed value stands for two of its parameters, which are Shared.
	Squeezed *Path
	Shared   []string

	// Near is the path that was probably meant, and Slips has the words to change in the URL.
	Near  *Path
	Slips []Slip
}

// Slip is a misspelt segment.
type Slip struct{ Word, Meant string }

type match struct {
	path     *Path
	fits     []fit
	literals int
	has      bool // the method
	tied     bool // another path matches as well
}

// Route finds the path for a call's `url` under a service's `base_url`. The method is "" if it is computed.
func (d *Document) Route(method, base, url string) Route {
	var best match
	readings := d.readings(base, url)
	perhaps := map[bool]bool{} // by whether such a path has the method
	for _, given := range readings {
		if found := d.bestMatch(method, given, perhaps); found.path != nil && (best.path == nil || found.literals > best.literals) {
			best = found
		}
	}
	route := Route{Path: best.path}
	route.Near, route.Slips = d.nearest(readings, best.literals)
	if best.path == nil && route.Near != nil { // a slip is likelier than a computed literal
		return route
	}
	if squeezed, shared := d.squeezed(method, readings); squeezed != nil {
		return Route{Squeezed: squeezed, Shared: shared}
	}
	switch {
	case best.path == nil:
		wide := d.wideMatch(method, readings)
		return Route{Path: wide, Uncertain: wide == nil && len(perhaps) > 0}
	case best.tied, !best.has && perhaps[true]:
		return Route{Uncertain: true}
	}
	route.Values = map[string]int{}
	for i, s := range best.path.segments {
		if best.fits[i] == fitsParameter {
			route.Values[s.names[0]] = len(best.fits) - i
		}
	}
	return route
}

// squeezed finds the path that a call would lead to if one computed value filled two of its parameters, and names
// those. It must have more of the URL's words than any path that the call fits as it stands.
func (d *Document) squeezed(method string, readings [][]string) (path *Path, parameters []string) {
	literals := 0
	for _, given := range readings {
		for _, p := range d.Paths {
			if m, ok := p.match(given); ok {
				literals = max(literals, m.literals)
			}
		}
	}
	for _, given := range readings {
		for i, part := range given {
			if part != Hole {
				continue
			}
			m := d.bestMatch(method, slices.Insert(slices.Clone(given), i, Hole), map[bool]bool{})
			if m.has && m.literals > literals && m.fits[i] == fitsParameter && m.fits[i+1] == fitsParameter {
				path, literals = m.path, m.literals
				parameters = slices.Concat(path.segments[i].names, path.segments[i+1].names)
			}
		}
	}
	return path, parameters
}

// bestMatch prefers a path that has the method, and then the one that is literal for longer.
// A path that only perhaps matches is noted instead.
func (d *Document) bestMatch(method string, given []string, perhaps map[bool]bool) (best match) {
	for _, p := range d.Paths {
		m, ok := p.match(given)
		if !ok {
			continue
		}
		m.has = method == "" || p.Operation(method) != nil
		switch order := slices.Compare(m.fits, best.fits); {
		case slices.Contains(m.fits, fitsPerhaps):
			perhaps[m.has] = true
		case best.path == nil, m.has && !best.has, m.has == best.has && order > 0:
			best = m
		case m.has && best.has && order == 0:
			best.tied = true
		}
	}
	return best
}

func (p *Path) match(given []string) (match, bool) {
	m := match{path: p}
	if len(given) != len(p.segments) {
		return m, false
	}
	for i, s := range p.segments {
		f := s.fit(given[i])
		if f == fitsNot {
			return m, false
		}
		if m.fits = append(m.fits, f); f == fitsLiteral {
			m.literals++
		}
	}
	return m, true
}

// wideMatch lets one parameter take several segments.
func (d *Document) wideMatch(method string, readings [][]string) *Path {
	var best match
	for _, given := range readings {
		for _, p := range d.Paths {
			surplus := len(given) - len(p.segments)
			for i, s := range p.segments {
				if !s.wide || surplus <= 0 {
					continue
				}
				m, ok := p.match(slices.Concat(given[:i], []string{strings.Join(given[i:i+surplus+1], "/")}, given[i+surplus+1:]))
				m.has = p.Operation(method) != nil
				if ok && !slices.Contains(m.fits, fitsPerhaps) && (best.path == nil || m.has && !best.has || m.has == best.has && m.literals > best.literals) {
					best = m
				}
			}
		}
	}
	return best.path
}

// nearest finds the path that fits after the fewest corrections, among those with more literal segments than some number.
func (d *Document) nearest(readings [][]string, literals int) (near *Path, slips []Slip) {
	const mostSlips = 2
	most := 0
	for _, given := range readings {
		for _, p := range d.Paths {
			found, count := p.slipsIn(given)
			if len(found) > 0 && len(found) <= mostSlips && count > literals && (near == nil || len(found) < len(slips) || len(found) == len(slips) && count > most) {
				near, slips, most = p, found, count
			}
		}
	}
	return near, slips
}

func (p *Path) slipsIn(given []string) (slips []Slip, literals int) {
	if len(given) != len(p.segments) {
		return nil, 0
	}
	for i, s := range p.segments {
		if s.names == nil {
			literals++
		}
		if s.fit(given[i]) > fitsPerhaps {
			continue
		}
		meant, ok := diag.Suggest(given[i], s.literals)
		if !ok || s.names != nil || strings.Contains(given[i], Hole) {
			return nil, 0
		}
		slips = append(slips, Slip{given[i], meant})
	}
	return slips, literals
}

// Sequel is a path, and the part of it that follows some segments.
type Sequel struct {
	Path *Path
	Rest string
}

// Sequels lists the paths that go on from the whole of a `url`.
func (d *Document) Sequels(base, url string) []Sequel {
	for _, given := range d.readings(base, url) {
		var found []Sequel
		for _, p := range d.Paths {
			if len(p.segments) <= len(given) {
				continue
			}
			start := Path{segments: p.segments[:len(given)]}
			if m, ok := start.match(given); ok && !slices.Contains(m.fits, fitsPerhaps) {
				found = append(found, Sequel{p, strings.Join(split(withoutQuery(p.Template))[len(given):], "/")})
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}
