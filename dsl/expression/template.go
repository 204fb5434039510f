package expression

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Template is a JSON value whose strings may hold `${{ }}`. It is safe for
// concurrent use.
type Template struct {
	root      *cell
	semantics Semantics
	// reads has what the held-back expressions read, but for `secrets` and `node`.
	reads []path
	holds bool
}

// cell is one value of a template. At most one of pieces, items and fields is
// set; with none, the cell is constant.
type cell struct {
	constant any
	pieces   []piece
	isURL    bool
	holds    bool // some piece is held back
	items    []*cell
	keys     []string // sorted
	fields   []*cell
}

func (c *cell) isConstant() bool { return c.pieces == nil && c.items == nil && c.fields == nil }

// piece is a part of a string: text, or an expression.
type piece struct {
	text string
	expr *Expr
	held bool
}

// NewTemplate parses the strings of a JSON value. An object's keys stay as they are.
func NewTemplate(value any) (*Template, error) {
	t := &Template{semantics: LatestSemantics}
	root, err := t.parse(value)
	if err != nil {
		return nil, err
	}
	t.root = root
	return t, nil
}

// NewHTTPTemplate is [NewTemplate] for an `http` action's arguments. In "url",
// every expression but one that starts the string is percent-escaped.
func NewHTTPTemplate(args map[string]any) (*Template, error) {
	return NewTemplateWithURLs(args, "url")
}

// NewTemplateWithURLs is [NewHTTPTemplate] for an object that has its URLs at
// other places. A place is keys with dots between them, such as "auth.url".
func NewTemplateWithURLs(fields map[string]any, places ...string) (*Template, error) {
	t, err := NewTemplate(fields)
	if err != nil {
		return nil, err
	}
	for _, place := range places {
		t.root.markURL(strings.Split(place, "."))
	}
	return t, nil
}

func (c *cell) markURL(keys []string) {
	if len(keys) == 0 {
		c.isURL = true
	} else if i := slices.Index(c.keys, keys[0]); i >= 0 {
		c.fields[i].markURL(keys[1:])
	}
}

func (t *Template) parse(value any) (c *cell, err error) {
	c = &cell{constant: value}
	switch v := value.(type) {
	case string:
		if strings.Contains(v, "${{") {
			err = t.parseText(c, v)
		}
	case []any:
		c.items, err = t.parseEach(v)
	case map[string]any:
		keys := slices.Sorted(maps.Keys(v))
		values := make([]any, len(keys))
		for i, key := range keys {
			values[i] = v[key]
		}
		if c.fields, err = t.parseEach(values); c.fields != nil {
			c.keys = keys
		}
	}
	return c, err
}

// parseEach returns nil if every value is constant.
func (t *Template) parseEach(values []any) ([]*cell, error) {
	cells, constant := make([]*cell, len(values)), true
	for i, value := range values {
		c, err := t.parse(value)
		if err != nil {
			return nil, err
		}
		cells[i], constant = c, constant && c.isConstant()
	}
	if constant {
		return nil, nil
	}
	return cells, nil
}

func (t *Template) parseText(c *cell, text string) error {
	parts, err := Split(text)
	if err != nil {
		return fmt.Errorf("in %s: %w", quoteName(text), err)
	}
	for _, part := range parts {
		p := piece{text: text[part.Start:part.End]}
		if part.IsExpr {
			if p.expr, err = Parse(p.text); err != nil {
				return fmt.Errorf("in %s: %w", quoteName(p.text), err)
			}
			p.held = t.hold(p.expr)
			c.holds = c.holds || p.held
		}
		c.pieces = append(c.pieces, p)
	}
	return nil
}

// Render evaluates every expression. The result shares its constant parts with
// the template, and others with the scope.
func (t *Template) Render(scope Scope) (value any, err error) {
	if t.root.isConstant() {
		return t.root.constant, nil
	}
	if len(t.root.pieces) == 1 {
		if value, ok := readPath(t.root.pieces[0].expr.root, scope); ok {
			return value, nil
		}
	}
	m := start(scope, t.semantics)
	defer m.stop(&err)
	return m.render(t.root, nil), nil
}

// render evaluates a cell. With a holder, it leaves out what is held back.
func (m *machine) render(c *cell, h *holder) any {
	switch {
	case c.holds && h != nil:
		return h.hold(m, c)
	case c.pieces != nil:
		m.secret = c.holds
		return m.renderText(c)
	case c.items != nil:
		array := make([]any, len(c.items))
		for i, item := range c.items {
			if h != nil {
				h.path = append(h.path, strconv.Itoa(i))
			}
			array[i] = m.render(item, h)
			h.leave()
		}
		return array
	case c.fields != nil:
		object := make(map[string]any, len(c.fields))
		for i, field := range c.fields {
			if h != nil {
				h.path = append(h.path, c.keys[i])
			}
			object[c.keys[i]] = m.render(field, h)
			h.leave()
		}
		return object
	}
	return c.constant
}

func (m *machine) renderText(c *cell) any {
	if len(c.pieces) == 1 {
		return m.run(c.pieces[0].expr)
	}
	var few [8]fragment
	fragments := few[:0]
	for i, p := range c.pieces {
		fragments = append(fragments, m.fragment(p, c.isURL && i > 0))
	}
	return m.join(fragments)
}

// fragment is a piece after evaluation, or one that still waits for it.
type fragment struct {
	Text string `json:"text"`
	// Held says that Text is an expression.
	Held bool `json:"held,omitempty"`
	// InURL marks a value that is percent-escaped, or will be.
	InURL bool `json:"in_url,omitempty"`
}

func (m *machine) fragment(p piece, inURL bool) fragment {
	if p.expr == nil {
		return fragment{Text: p.text}
	}
	value := m.run(p.expr)
	if value == nil {
		m.fail("it is nil, which cannot be part of longer text", "give it a default with `??`")
	}
	text := m.toText(value)
	m.allocate(len(text), 1)
	if inURL { // a path would read `+` as itself, and a query as a space
		m.allocate(len(text), 2)
		text = strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	}
	return fragment{Text: text, InURL: inURL}
}

func (m *machine) join(fragments []fragment) string {
	size := 0
	for _, f := range fragments {
		size += len(f.Text)
	}
	var out strings.Builder
	out.Grow(size)
	for _, f := range fragments {
		out.WriteString(f.Text)
	}
	text, offset := out.String(), 0
	for _, f := range fragments {
		if f.InURL && inDotSegment(text, offset, offset+len(f.Text)) {
			m.Expr = nil // the fault is in how the pieces combine
			m.failf("a value in the URL makes `.` or `..` a segment of its path, which would lead to another resource")
		}
		offset += len(f.Text)
	}
	return text
}

// inDotSegment reports whether address[start:end] lies in a path segment that
// is `.` or `..`. Escaping cannot help there: servers read `%2e` as a dot.
func inDotSegment(address string, start, end int) bool {
	if end-start > len("..") {
		return false
	}
	const reach = len("%2e%2e/")
	before, after := address[max(start-reach, 0):start], address[end:min(end+reach, len(address))]
	before = before[strings.LastIndexByte(before, '/')+1:]
	if stop := strings.IndexAny(after, "/?#"); stop >= 0 {
		after = after[:stop]
	}
	segment := strings.ReplaceAll(strings.ToLower(before+address[start:end]+after), "%2e", ".")
	return (segment == "." || segment == "..") && !strings.ContainsAny(address[:start], "?#")
}
