package expression

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// Prepared is a template rendered but for the expressions that name `secrets`
// or `node`, or call `callback`. It holds no secret, and survives a round trip through
// JSON, so it can be stored, or sent to where the action runs and finished there.
type Prepared struct {
	// Value shows each held-back expression as its source, `${{ ... }}`. That is
	// for people: nothing in Value is ever evaluated.
	Value any
	holes []hole
	// names has just the values that the held-back expressions read.
	names map[string]any
	// semantics is zero if nothing is held back.
	semantics Semantics
}

// hole is a string of Value that Finish replaces.
type hole struct {
	Path      []string   `json:"path"` // keys, and indexes as text
	Fragments []fragment `json:"fragments"`
}

// hold reports whether e is held back, and if so notes what else it reads.
func (t *Template) hold(e *Expr) bool {
	reads, callbacks := e.Reads(), callbacksIn(e.root)
	if !slices.ContainsFunc(reads, isLate) && callbacks == nil {
		return false
	}
	t.holds = true
	for _, node := range callbacks {
		t.reads = append(t.reads, path{callbackURLs, node})
	}
	for _, read := range slices.DeleteFunc(reads, isLate) {
		t.reads = append(t.reads, path{read.Name, read.Field})
	}
	return true
}

func isLate(read Read) bool { return read.Name == "secrets" || read.Name == "node" }

// Prepare renders all that needs none of `secrets`, `node` and `callback`.
func (t *Template) Prepare(scope Scope) (prepared Prepared, err error) {
	if !t.holds {
		prepared.Value, err = t.Render(scope)
		return prepared, err
	}
	m := start(scope, t.semantics)
	defer m.stop(&err)
	var h holder
	value := m.render(t.root, &h)
	return Prepared{Value: value, holes: h.holes, names: capture(scope, t.reads), semantics: t.semantics}, nil
}

// holder gathers the holes while a template is rendered.
type holder struct {
	path  []string
	holes []hole
}

func (h *holder) leave() {
	if h != nil {
		h.path = h.path[:len(h.path)-1]
	}
}

// hold records a string that has held-back expressions, and returns how it is shown.
func (h *holder) hold(m *machine, c *cell) string {
	var shown strings.Builder
	fragments := make([]fragment, len(c.pieces))
	for i, p := range c.pieces {
		if p.held {
			fragments[i] = fragment{Text: p.text, Held: true, InURL: c.isURL && i > 0}
			shown.WriteString("${{ " + p.text + " }}")
		} else {
			fragments[i] = m.fragment(p, c.isURL && i > 0)
			shown.WriteString(fragments[i].Text)
		}
	}
	h.holes = append(h.holes, hole{Path: slices.Clone(h.path), Fragments: fragments})
	return shown.String()
}

// capture copies from the scope the fields that are read, and no others.
func capture(scope Scope, reads []path) map[string]any {
	if len(reads) == 0 {
		return nil
	}
	names, whole := map[string]any{}, map[string]bool{}
	for _, read := range reads {
		if whole[read.name] {
			continue
		}
		var field any
		if read.name == "state" && read.field != "" {
			field = scope.State(read.field)
		} else if read.name != callbackURLs { // a URL stays nil until WithCallbacks
			value := scope.Value(read.name)
			object, isObject := value.(map[string]any)
			if !isObject || read.field == "" {
				names[read.name], whole[read.name] = value, true
				continue
			}
			field = object[read.field]
		}
		if names[read.name] == nil {
			names[read.name] = map[string]any{}
		}
		names[read.name].(map[string]any)[read.field] = field
	}
	return names
}

// With returns the object p with q under a key. Both must have been prepared in one scope.
func (p Prepared) With(key string, q Prepared) Prepared {
	fields, _ := p.Value.(map[string]any)
	value := map[string]any{}
	maps.Copy(value, fields)
	value[key] = q.Value
	joined := Prepared{Value: value, holes: slices.Clone(p.holes), names: maps.Clone(p.names), semantics: max(p.semantics, q.semantics)}
	for _, h := range q.holes {
		joined.holes = append(joined.holes, hole{Path: append([]string{key}, h.Path...), Fragments: h.Fragments})
	}
	for name, read := range q.names {
		if joined.names == nil {
			joined.names = map[string]any{}
		}
		if mine, ok := joined.names[name].(map[string]any); ok { // each has only the fields that it reads
			mine = maps.Clone(mine)
			theirs, _ := read.(map[string]any)
			maps.Copy(mine, theirs)
			read = mine
		}
		joined.names[name] = read
	}
	return joined
}

// Held reports whether Finish has anything left to evaluate.
func (p Prepared) Held() bool { return len(p.holes) > 0 }

// Equal reports whether the two finish alike, given the same secrets and key.
func (p Prepared) Equal(q Prepared) bool {
	return p.semantics == q.semantics && jsonvalue.Equal(p.Value, q.Value) && jsonvalue.Equal(p.names, q.names) &&
		slices.EqualFunc(p.holes, q.holes, func(a, b hole) bool {
			return slices.Equal(a.Path, b.Path) && slices.Equal(a.Fragments, b.Fragments)
		})
}

// Finish evaluates what was held back. It leaves p as it is, and its error
// never shows a value.
func (p Prepared) Finish(secrets map[string]string, nodeKey string) (value any, err error) {
	if !p.Held() {
		return p.Value, nil
	}
	m := start(lateScope{p.names, secrets, nodeKey}, p.semantics)
	defer m.stop(&err)
	m.secret = true
	return m.fill(p.Value, p.holes, 0), nil
}

// fill copies value with its holes filled. They are in the order of rendering,
// and their paths agree up to depth.
func (m *machine) fill(value any, holes []hole, depth int) any {
	if len(holes[0].Path) == depth {
		return m.finishText(holes[0].Fragments)
	}
	object, _ := value.(map[string]any)
	array, isArray := value.([]any)
	object, array = maps.Clone(object), slices.Clone(array)
	for len(holes) > 0 && len(holes[0].Path) > depth {
		step, count := holes[0].Path[depth], 1
		for count < len(holes) && len(holes[count].Path) > depth && holes[count].Path[depth] == step {
			count++
		}
		if field, ok := object[step]; ok {
			object[step] = m.fill(field, holes[:count], depth+1)
		} else if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(array) {
			array[i] = m.fill(array[i], holes[:count], depth+1)
		} else {
			break
		}
		holes = holes[count:]
	}
	if len(holes) > 0 {
		m.damaged()
	}
	if isArray {
		return array
	}
	return object
}

func (m *machine) finishText(prepared []fragment) any {
	fragments := slices.Clone(prepared)
	for i, f := range fragments {
		if !f.Held {
			continue
		}
		e, err := Parse(f.Text)
		if err != nil {
			m.damaged()
		}
		if len(fragments) == 1 {
			return m.run(e)
		}
		fragments[i] = m.fragment(piece{expr: e}, f.InURL)
	}
	return m.join(fragments)
}

func (m *machine) damaged() {
	m.Expr = nil
	m.failf("the prepared arguments are damaged")
}

// lateScope is what a held-back expression sees.
type lateScope struct {
	names   map[string]any
	secrets map[string]string
	nodeKey string
}

func (s lateScope) Value(name string) any {
	switch name {
	case "node":
		return map[string]any{"key": s.nodeKey}
	case "secrets":
		secrets := make(map[string]any, len(s.secrets))
		for name, value := range s.secrets {
			secrets[name] = value
		}
		return secrets
	}
	return s.names[name]
}

func (s lateScope) State(key string) any {
	state, _ := s.names["state"].(map[string]any)
	return state[key]
}

type preparedJSON struct {
	Value any `json:"value"`
	// Holes is an array under semantics 1, and a [versionedHoles] under later ones.
	Holes json.RawMessage `json:"holes,omitempty"`
	Names map[string]any  `json:"names,omitempty"`
}

// versionedHoles has a shape that the first release cannot read. It would skip
// a new field, and finish the template under the wrong semantics.
type versionedHoles struct {
	Semantics Semantics `json:"semantics"`
	List      []hole    `json:"list"`
}

// MarshalJSON writes all that Finish needs.
func (p Prepared) MarshalJSON() (data []byte, err error) {
	stored := preparedJSON{Value: p.Value, Names: p.names}
	switch {
	case !p.Held() && jsonvalue.NeedsDigits(p.Value): // the first release would round it
		stored.Holes, err = jsonvalue.Encode(versionedHoles{Semantics: Semantics2})
	case !p.Held():
	case p.semantics == Semantics1:
		stored.Holes, err = jsonvalue.Encode(p.holes)
	default:
		stored.Holes, err = jsonvalue.Encode(versionedHoles{p.semantics, p.holes})
	}
	if err != nil {
		return nil, err
	}
	return jsonvalue.Encode(stored)
}

// UnmarshalJSON reads what MarshalJSON wrote, keeping every digit of an integer.
func (p *Prepared) UnmarshalJSON(data []byte) error {
	var stored preparedJSON
	if err := jsonvalue.Decode(data, &stored); err != nil {
		return err
	}
	value, valueErr := jsonvalue.From(stored.Value)
	names, namesErr := jsonvalue.From(stored.Names)
	holes, holesErr := decodeHoles(stored.Holes)
	if err := errors.Join(valueErr, namesErr, holesErr); err != nil {
		return fmt.Errorf("prepared arguments: %w", err)
	}
	*p = Prepared{Value: value, holes: holes.List}
	if p.Held() {
		p.semantics = holes.Semantics
	}
	if len(stored.Names) > 0 {
		p.names = names.(map[string]any)
	}
	return nil
}

func decodeHoles(data json.RawMessage) (holes versionedHoles, err error) {
	switch {
	case len(data) == 0:
	case data[0] == '[':
		holes.Semantics = Semantics1
		err = json.Unmarshal(data, &holes.List)
	default:
		err = json.Unmarshal(data, &holes)
	}
	if holes.Semantics > LatestSemantics {
		err = fmt.Errorf("they have semantics %d, and this release knows up to %d: upgrade graphc", holes.Semantics, LatestSemantics)
	}
	return holes, err
}
