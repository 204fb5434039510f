package diff

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func parse(t *testing.T, text string) any {
	t.Helper()
	value, err := jsonvalue.Parse([]byte(text))
	if err != nil {
		t.Fatal(text, err)
	}
	return value
}

func TestNarrowed(t *testing.T) {
	tree := func(leaf string) string {
		return `{"$ref": "#/$defs/T", "$defs": {"T": {"type": "object", "properties": {"children": {"items": {"$ref": "#/$defs/T"}}, "v": {"type": "` + leaf + `"}}}}}`
	}
	for _, c := range [][3]string{
		{`{"type": "integer"}`, `{"type": ["number", "null"]}`, ""},
		{`{"type": "string"}`, `{"type": "string", "description": "d", "format": "date", "minLength": 0, "maximum": 3}`, ""},
		{`{"enum": ["a", "b"]}`, `{"type": "string", "pattern": "^[a-z]$"}`, ""},
		{`{"type": "number", "minimum": 5}`, `{"type": "number", "minimum": 4.5}`, ""},
		{`{"type": "number", "maximum": 5}`, `{"type": "number", "maximum": 4.5}`, "it now has `maximum: 4.5`"},
		{`{"pattern": "a"}`, `{"pattern": "a|b"}`, "it must now meet another `pattern`"},
		{`{"type": "object"}`, `{"type": "object", "additionalProperties": false}`, "it can no longer have other fields"},
		{`{"properties": {"a": {}}}`, `{"properties": {"a": {}, "b": {"type": "string"}}}`, ""},
		{`{"properties": {"a": {}}, "additionalProperties": false}`, `{"additionalProperties": false}`, "`a` is no longer allowed"},
		{`{"type": ["string", "null"]}`, `{"anyOf": [{"type": "null"}, {"type": "string"}]}`, ""},
		{`{"anyOf": [{"type": "null"}, {"type": "string"}]}`, `{"type": "string"}`, "it must now be of type `string`"},
		{tree("integer"), tree("number"), ""},
		{tree("number"), tree("integer"), "`children[].v` must now be of type `integer`"},
	} {
		if got := narrowed(parse(t, c[0]).(fields), parse(t, c[1]).(fields)); got != c[2] {
			t.Errorf("from %s to %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

// The validator is the judge: if it finds a value that only the old schema takes, that must be told.
func TestNoNarrowingIsMissed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(texts ...string) any { return parse(t, texts[random.IntN(len(texts))]) }
	var change func(s fields, depth int) fields
	inner := func(old any, depth int) fields {
		s, _ := old.(fields)
		return change(s, depth+1)
	}
	change = func(old fields, depth int) fields {
		s := fields{}
		maps.Copy(s, old)
		switch keywords := sortedKeys(s); random.IntN(12 - 4*min(depth, 1)) {
		case 0:
			if len(keywords) > 0 {
				delete(s, keywords[random.IntN(len(keywords))])
			}
		case 1, 2:
			s["type"] = pick(`"string"`, `"integer"`, `"number"`, `"array"`, `"object"`, `["string", "null"]`, `["integer", "array"]`)
		case 3:
			s["enum"] = pick(`["a"]`, `["a", "abc", 1]`, `[1, 2.5, null]`)
		case 4, 5:
			s[bounds[random.IntN(len(bounds))].keyword] = random.IntN(3)
		case 6:
			s["required"] = pick(`[]`, `["a"]`)
		case 7:
			s["pattern"] = pick(`"b"`, `"^a"`)
		case 8:
			s["items"] = inner(s["items"], depth)
		case 9:
			named, _ := s["properties"].(fields)
			s["properties"] = fields{"a": inner(named["a"], depth)}
		case 10:
			s["additionalProperties"] = pick(`false`, `true`, `{"type": "string"}`)
		case 11:
			s["anyOf"] = []any{inner(nil, depth), inner(nil, depth)}
		}
		return s
	}
	values := parse(t, `[null, true, 0, 1, 2, 2.5, -1, "", "a", "abc", [], [1], ["a", 2.5, null], {}, {"a": 1}, {"a": "abc"}, {"a": null}]`).([]any)
	narrowings, others := 0, 0
	for range 6000 {
		before := fields{}
		for range random.IntN(5) {
			before = change(before, 0)
		}
		after := change(before, 0)
		old, oldErr := schema.Compile(before)
		now, newErr := schema.Compile(after)
		if oldErr != nil || newErr != nil {
			t.Fatal(oldErr, newErr)
		}
		if narrowed(before, after) != "" {
			narrowings++
			continue
		}
		others++
		for _, value := range values {
			if old.Validate(value) == nil && now.Validate(value) != nil {
				t.Fatalf("from %s to %s, %s is refused", encode(before), encode(after), encode(value))
			}
		}
	}
	if narrowings < 1000 || others < 1000 {
		t.Errorf("%d narrowings and %d others are too few", narrowings, others)
	}
}
