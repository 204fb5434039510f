package values

import (
	"cmp"
	"strings"
)

// outputs evaluates the outputs, and describes them if another graph needs that.
func (r *run) outputs(s *setting) {
	tree := r.graph.Tree
	outputs := map[string]value{}
	if tree.Outputs != nil {
		for _, field := range tree.Outputs.Fields {
			outputs[field.Key.Text] = s.render(field.Value)
		}
	}
	if tree.Outputs == nil {
		for _, key := range tree.State {
			if name := key.Name.Text; r.graph.IsChild || r.keys[name].Reducer.Text == "" && len(r.keys[name].writes) > 1 {
				outputs[name] = s.read(name)
			} else {
				r.found.unsure[name] = true // it is an output, and there is no need to work it out
			}
		}
	}
	if !r.graph.IsChild {
		return
	}
	d := describer{world: r.world, room: 2000}
	r.found.Outputs = d.schema(only(r.literalObject(outputs)), s.guard, 0)
}

// A describer writes down what is known of a value as a JSON Schema.
type describer struct {
	*world
	room int
}

const maxDescribeDepth = 5

func (d *describer) schema(v value, runs formula, depth int) keywords {
	var forms, members []any
	for _, c := range v {
		when := d.and(runs, c.when)
		if d.room--; when == never {
			continue
		}
		doubtfulNil := c.kind == kindNil && (c.absence.quiet || d.unguessed(when) == never || d.isVague(c.when))
		switch {
		case c.kind == kindUnknown || c.kind == kindTime || doubtfulNil || d.room < 0:
			return keywords{}
		case c.kind == kindNil:
			forms = append(forms, keywords{"type": "null", causeKeyword: c.absence})
		case c.fixed:
			members = append(members, c.constant)
		default:
			forms = append(forms, d.form(c.symbol, when, depth))
		}
	}
	if members != nil {
		forms = append(forms, keywords{"enum": members})
	}
	return keywords{"anyOf": forms}
}

func (d *describer) form(s *symbol, runs formula, depth int) keywords {
	switch s.kind {
	case kindString:
		if s.text.vouched || s.text.members != nil {
			return keywords{"type": "string", "pattern": ""}
		}
		return keywords{"type": "string"}
	case kindNumber:
		if d.within(runs, s.whole) {
			return keywords{"type": "integer"}
		}
		return keywords{"type": "number"}
	case kindArray:
		form := keywords{"type": "array"}
		if d.within(runs, d.nonEmpty(s.parts)) {
			form["minItems"] = 1
		}
		if depth < maxDescribeDepth && len(s.parts) > 0 {
			form["items"] = d.schema(d.anyItem(s.parts, tagOf("output", s.id)), runs, depth+1)
		}
		return form
	}
	names := sortedNames(s.object.fields)
	if s.form != nil {
		names = sortedNames(s.form.properties())
	}
	if depth >= maxDescribeDepth || names == nil {
		return keywords{"type": "object"}
	}
	properties, required := keywords{}, []any{}
	for _, name := range names {
		field, has := s.object.field(d.fixed(name)), s.object.has(d.fixed(name))
		// A field that is left out is not one that is nil. If its absence is in doubt, it gets no type.
		if without := d.minus(runs, has); without != never && len(d.schema(field, without, depth+1)) > 0 {
			properties[name] = d.schema(field, d.and(runs, has), depth+1)
			continue
		}
		properties[name], required = d.schema(field, runs, depth+1), append(required, name)
	}
	return keywords{"type": "object", "properties": properties, "required": required}
}

// causeKeyword holds the absence behind a nil in the schema of a subgraph's outputs.
const causeKeyword = "cause"

// whyNil gives the cause of a nil in a subgraph's outputs, and for any other shape the usual words.
func (s shape) whyNil(usual string) string {
	for _, f := range s {
		if a, ok := f.keywords[causeKeyword].(*absence); ok {
			return "in the subgraph, " + strings.TrimPrefix(cmp.Or(a.cause(), "it is given as nil"), "in the subgraph, ")
		}
	}
	return usual
}
