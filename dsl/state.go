package dsl

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/internal/language"
)

func (p *parser) input(f Field) *Input {
	p.checkName(f.Key, "an input")
	return &Input{Name: f.Key, Schema: p.schema(f, inputKeys), Default: usable(f.Value.Field("default"))}
}

func (p *parser) stateKey(f Field) *StateKey {
	if f.Key.Text == "failures" || f.Key.Text == "dead_letters" {
		p.misshapen(f.Key.Span, quote("state."+f.Key.Text)+" is built in, and only graphc writes it", "remove it, or give your own key another name")
		return nil
	}
	p.checkName(f.Key, "a state key")
	v := f.Value
	key := &StateKey{Name: f.Key, Schema: p.schema(f, stateKeys), Default: usable(v.Field("default"))}
	key.Broken = v.Kind == BrokenValue || v.has(flagPartial|flagTwice) || key.Default != v.Field("default")
	if reducer := v.entry("reducer"); reducer.Value != nil {
		p.reducer(key, reducer)
	}
	if keep := v.entry("keep"); keep.Value != nil {
		if key.Reducer.Text == "append" || key.Broken {
			key.Keep = p.count(keep, 1)
		} else {
			p.misshapen(keep.Key.Span, "`keep` trims what `reducer: append` has joined, and this key does not append", "add `reducer: append`, or remove `keep`")
			key.Broken = true
		}
	}
	return key
}

// usable is v, or nil if some part of it has been reported.
func usable(v *Value) *Value {
	if v == nil || v.Kind == BrokenValue ||
		slices.ContainsFunc(v.Items, func(item *Value) bool { return usable(item) == nil }) ||
		slices.ContainsFunc(v.Fields, func(field Field) bool { return usable(field.Value) == nil }) {
		return nil
	}
	return v
}

func (p *parser) reducer(key *StateKey, f Field) {
	if f.Value.Kind == MappingValue {
		for _, field := range p.fields(f, language.CustomReducer) {
			key.Reducer, key.Reduce = Name{"expr", field.Key.Span}, p.expression(field)
		}
	} else if text, _ := f.Value.text(); strings.Contains(text, "current") && strings.Contains(text, "update") {
		p.wrong(f, "a reducer's name or a mapping", "put the expression under `expr`: "+quote("reducer: {expr: "+yamlString(text)+"}"))
	} else if name, ok := p.oneOf(f, language.Reducers); ok {
		key.Reducer = Name{name, f.Value.Span}
	}
	key.Broken = key.Broken || key.Reducer.Text == ""
}

// checkResets takes out of each `reset` the keys that have no starting value.
func (p *parser) checkResets() {
	startsUnset := map[string]*StateKey{}
	for _, key := range p.graph.State {
		if !key.Broken && key.Default == nil && !slices.Contains([]string{"append", "merge", "sum"}, key.Reducer.Text) {
			startsUnset[key.Name.Text] = key
		}
	}
	for _, node := range p.graph.Nodes {
		node.Reset = slices.DeleteFunc(node.Reset, func(name Name) bool {
			key := startsUnset[name.Text]
			if key != nil {
				p.misshapen(name.Span, quote(name.Text)+" has no starting value that `reset` could put back", "give it a `default`").
					note(key.Name.Span, "it is declared here")
			}
			return key != nil
		})
	}
}
