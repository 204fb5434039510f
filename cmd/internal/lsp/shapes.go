package lsp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/graphc/graphc/schema"
)

// A shape is a schema from the language's JSON Schema, as far as it tells what to type.
type shape struct {
	Ref                  string `json:"$ref"`
	Description          string
	Type                 json.RawMessage
	Enum                 []json.RawMessage
	AnyOf                []*shape
	Items                *shape
	Properties           map[string]*shape
	AdditionalProperties *shape
	DependentSchemas     map[string]*shape
	Defs                 map[string]*shape `json:"$defs"`

	forbidden bool
}

func (s *shape) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		s.forbidden = string(data) == "false"
		return nil
	}
	type fields shape
	return json.Unmarshal(data, (*fields)(s))
}

var language = sync.OnceValue(func() *shape {
	var root shape
	if err := json.Unmarshal(schema.Language(), &root); err != nil {
		panic(err)
	}
	return &root
})

// shapes are all that a value may have, with references and alternatives spelt out.
type shapes []*shape

func (list shapes) with(s *shape) shapes {
	if s == nil || s.forbidden || slices.Contains(list, s) {
		return list
	}
	list = append(list, s).with(language().Defs[strings.TrimPrefix(s.Ref, "#/$defs/")])
	for _, alternative := range s.AnyOf {
		list = list.with(alternative)
	}
	return list
}

func shapesAt(path []string) shapes {
	list := shapes{language()}
	for _, key := range path {
		list = list.under(key)
	}
	return list
}

func (list shapes) under(key string) shapes {
	var inner shapes
	for _, s := range list {
		if key == listItem {
			inner = inner.with(s.Items)
		} else {
			inner = inner.with(cmp.Or(s.Properties[key], s.AdditionalProperties))
		}
	}
	return inner
}

func (list shapes) isExpression() bool {
	return slices.Contains(list, language().Defs["expression"]) || slices.Contains(list, language().Defs["selector"])
}

// describe says what a key of the language means. It is empty for any other key.
func (list shapes) describe(key string) string {
	for _, s := range list {
		if known := s.Properties[key]; known != nil && known.Description != "" {
			return known.Description
		}
	}
	return ""
}

// keys lists those that a mapping may take beside the ones that it has.
func (list shapes) keys(present []string) []string {
	var keys []string
	for _, s := range list {
		excludes := func(a, b string) bool {
			rule := s.DependentSchemas[a]
			return rule != nil && rule.Properties[b] != nil && rule.Properties[b].forbidden
		}
		if s.AdditionalProperties != nil && slices.ContainsFunc(present, func(key string) bool { return s.Properties[key] == nil && list.describe(key) != "" }) {
			continue // the mapping has taken another of its forms
		}
		for key, value := range s.Properties {
			if !value.forbidden && !slices.ContainsFunc(present, func(other string) bool { return other == key || excludes(key, other) || excludes(other, key) }) {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// words lists the fixed values.
func (list shapes) words() []string {
	var words []string
	for _, s := range list {
		if string(s.Type) == `"boolean"` {
			words = append(words, "true", "false")
		}
		for _, value := range s.Enum {
			if word, ok := strings.CutPrefix(string(value), `"`); ok {
				words = append(words, strings.TrimSuffix(word, `"`))
			}
		}
	}
	return words
}
