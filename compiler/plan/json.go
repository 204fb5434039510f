package plan

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// ErrNewerFormat is in the error of [Parse] for a plan from a later release.
var ErrNewerFormat = errors.New("the plan was written by a newer graphc")

var errIncomplete = errors.New("not a plan: it needs a `format` and `graphs`")

// Main returns the graph that a run starts in.
func (p *Plan) Main() *Graph { return p.Graphs[0] }

// JSON returns the plan as indented JSON: the same bytes for the same source.
func (p *Plan) JSON() []byte { return p.encode("  ") }

// Hash identifies the plan's content, as SHA-256 in hexadecimal.
func (p *Plan) Hash() string {
	sum := sha256.Sum256(p.encode(""))
	return hex.EncodeToString(sum[:])
}

func (p *Plan) encode(indent string) []byte {
	written := *p
	written.Format = p.LowestFormat()
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(written); err != nil {
		// Neither the compiler nor Parse makes such a plan.
		panic("plan: holds a value that is not JSON: " + err.Error())
	}
	return out.Bytes()
}

// Parse reads what [Plan.JSON] wrote in this release or an earlier one. It refuses
// a plan with an unknown field or argument, or whose parts do not fit together,
// as after damage or an edit by hand.
func Parse(data []byte) (*Plan, error) { return parse(data, Format) }

func parse(data []byte, newestFormat int) (*Plan, error) {
	// The format is read by itself, since a newer plan may not decode.
	var header struct{ Format int }
	if err := jsonvalue.Decode(data, &header); err != nil {
		return nil, fmt.Errorf("not a plan: %w", err)
	}
	if header.Format > newestFormat {
		return nil, fmt.Errorf("%w: it has format %d, and this release reads up to format %d", ErrNewerFormat, header.Format, newestFormat)
	}
	if header.Format < firstFormat {
		return nil, errIncomplete
	}
	p := new(Plan)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	decoder.DisallowUnknownFields() // to skip one would run another graph than was meant
	err := decoder.Decode(p)
	if err != nil {
		return nil, fmt.Errorf("not a plan of format %d: %s", header.Format, strings.TrimPrefix(err.Error(), "json: "))
	}
	if len(p.Graphs) == 0 {
		return nil, errIncomplete
	}
	for i, g := range p.Graphs {
		if g == nil {
			return nil, fmt.Errorf("damaged plan: graph %d is null", i)
		}
		if err = g.restoreValues(); err == nil {
			err = g.verify(i, len(p.Graphs))
		}
		if err != nil {
			return nil, fmt.Errorf("damaged plan: graph %q: %w", g.Name, err)
		}
	}
	if f := p.newestFeature(); f.format > p.Format {
		return nil, fmt.Errorf("damaged plan: it has format %d, but %s needs format %d", p.Format, f.name, f.format)
	}
	return p, nil
}

// restoreValues turns the decoder's numbers into those of package jsonvalue.
func (g *Graph) restoreValues() error {
	var first error
	value := func(v *any) {
		restored, err := jsonvalue.From(*v)
		if *v = restored; first == nil {
			first = err
		}
	}
	g.eachValue(value, func(fields map[string]any) {
		for name, field := range fields {
			value(&field)
			fields[name] = field
		}
	})
	return first
}

// eachValue visits all the JSON in a graph.
func (g *Graph) eachValue(value func(*any), object func(map[string]any)) {
	for _, inputs := range [...][]Input{g.Inputs, g.Env} {
		for i := range inputs {
			object(inputs[i].Schema)
			value(&inputs[i].Default)
		}
	}
	for _, s := range g.Services {
		object(s.Args)
	}
	for i := range g.State {
		object(g.State[i].Schema)
		value(&g.State[i].Start)
	}
	for _, p := range g.Providers {
		object(p.Args)
		for _, model := range p.Models {
			object(model.Params)
		}
	}
	for _, tool := range g.Tools {
		object(tool.Parameters)
		object(tool.Action.Args)
	}
	for i := range g.Nodes {
		node := &g.Nodes[i]
		object(node.Returns)
		object(node.Set)
		if node.Action != nil {
			object(node.Action.Args)
		}
	}
	object(g.Outputs)
}
