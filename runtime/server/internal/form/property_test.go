package form

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// inventor makes random schemas, each with a function that makes its values.
type inventor struct {
	*rand.Rand
	definitions object
	// typable keeps to values that a person can type into an empty form: nothing optional is empty.
	typable bool
}

func pick[T any](in *inventor, choices ...T) T { return choices[in.IntN(len(choices))] }

func (in *inventor) text() any {
	if !in.typable && in.IntN(3) == 0 {
		return pick(in, "", " ", "a\r\nb\r", "line\n", "\x00", " padded ")
	}
	return pick(in, "4711", "true", "null", "“Größe”", `"a" & <b>`, "\none\n\ntwo\n", "</textarea>", "[1", "a+b=c;%20", "😀")
}

func (in *inventor) schema(depth int) (object, func() any) {
	source, value := in.plainSchema(depth)
	switch in.IntN(8) {
	case 0:
		name := jsonvalue.Text(len(in.definitions))
		in.definitions[name] = source
		return object{"$ref": "#/$defs/" + name}, value
	case 1:
		return object{"allOf": []any{source}}, value
	case 2:
		return object{"anyOf": []any{source, object{"type": "null"}}}, func() any {
			if !in.typable && in.IntN(2) == 0 {
				return nil
			}
			return value()
		}
	case 3:
		if !in.typable {
			source["default"] = value()
		}
	}
	return source, value
}

func (in *inventor) plainSchema(depth int) (object, func() any) {
	oneOf := func(values ...any) func() any { return func() any { return pick(in, values...) } }
	kinds := 12
	if depth > 2 {
		kinds = 8
	}
	switch in.IntN(kinds) {
	case 0:
		return object{"type": "string"}, in.text
	case 1:
		return object{"type": "string", "maxLength": 50}, in.text
	case 2:
		return object{"type": "integer"}, oneOf(0, -1, 1000, 9007199254740993, json.Number("123456789012345678901234567"))
	case 3:
		return object{"type": "number"}, oneOf(0, 1.125, -0.1, 1e-9, 1e300, 12345.678)
	case 4:
		return object{"type": "boolean"}, oneOf(true, false)
	case 5:
		values := []any{"1", 1, "", "a\nb", true, "true", " a", object{"a": 1}, []any{}}
		values = values[in.IntN(len(values)-1):]
		return object{"enum": values}, oneOf(values...)
	case 6:
		return object{"title": "Any"}, func() any { return pick(in, in.text(), 5, false, any(object{"A “b”": []any{in.text(), nil}})) }
	case 7:
		return object{"type": "array", "items": object{"enum": []any{"a", 2, "3"}}}, oneOf([]any{"a", "3"}, []any{2})
	case 8, 9:
		item, value := in.schema(depth + 1)
		return object{"type": "array", "items": item}, func() any {
			count := in.IntN(4)
			if in.typable {
				count = 1 // ticks have neither an order nor repeats
				if newShape(document{"$defs": in.definitions}, item, 1).kind != choiceKind {
					count += in.IntN(3)
				}
			}
			items := []any{}
			for range count {
				items = append(items, value())
			}
			return items
		}
	}
	return in.objectSchema(depth)
}

func (in *inventor) objectSchema(depth int) (object, func() any) {
	named, values, required := object{}, map[string]func() any{}, []any{}
	for range 1 + in.IntN(4) {
		name := pick(in, "a", "a.b", "0", "", "*", "é x", "action", versionName, "a\nb")
		named[name], values[name] = in.schema(depth + 1)
	}
	names := slices.Sorted(maps.Keys(named))
	for _, name := range names {
		if in.IntN(2) == 0 {
			required = append(required, name)
		}
	}
	isOpen := in.IntN(4) == 0
	return object{"type": "object", "properties": named, "required": required, "additionalProperties": isOpen}, func() any {
		fields := object{}
		for _, name := range names {
			if slices.Contains(required, any(name)) || in.IntN(2) == 0 || (in.typable && len(fields) == 0) {
				fields[name] = values[name]()
			}
		}
		if isOpen && in.IntN(2) == 0 {
			fields["other"] = in.text()
		}
		return fields
	}
}

// A value is shown as the default of its schema. With typable values, what is sent goes to
// the form without that default, which must read every field as if a person had typed it.
func TestAValueThatIsShownComesBackTheSame(t *testing.T) {
	for seed := range uint64(1500) {
		in := &inventor{Rand: rand.New(rand.NewPCG(seed, 0)), definitions: object{}, typable: seed%2 == 0}
		source, makeValue := in.schema(0)
		source = maps.Clone(source)
		source["$defs"] = in.definitions
		value := makeValue()
		if err := must(schema.Compile(source)).Validate(value); err != nil {
			t.Fatalf("seed %d makes a bad value: %v", seed, err)
		}
		withDefault := maps.Clone(source)
		withDefault["default"] = value
		s := open(t, ForAnswer(withDefault))
		if in.typable {
			s.form = ForAnswer(source)
			s.values.Set(versionName, s.form.version)
		}
		for range 2 { // the form that comes back is as good as the first
			if s.press(send); !s.filled.Done || !jsonvalue.Equal(s.filled.Value, value) {
				t.Fatalf("seed %d: %s\nshown %s\ngot   %s", seed, jsonvalue.Text(source), jsonvalue.Text(value), s.outcome())
			}
		}
	}
}

// Whatever is typed and pressed, a form is done only with a value that the schema accepts, and otherwise marks a field.
func TestRandomTypingGivesAGoodValueOrAnError(t *testing.T) {
	done := 0
	for seed := range uint64(500) {
		in := &inventor{Rand: rand.New(rand.NewPCG(seed, 1)), definitions: object{}}
		source, _ := in.objectSchema(0)
		source["$defs"] = in.definitions
		s := open(t, ForAnswer(source))
		for range 8 {
			n := pick(in, s.elements...)
			switch name := attribute(n, "name"); {
			case n.Data == "button":
				s.press(attribute(n, "value"))
			case name != "" && name != versionName:
				s.values.Set(name, pick(in, in.text().(string), "1", "", attribute(n, "value")))
			}
		}
		if s.press(send); s.filled.Done {
			done++
			if err := must(schema.Compile(source)).Validate(s.filled.Value); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		} else if s.outcome() == "" || s.find("autofocus", "") == nil {
			t.Fatalf("seed %d: no field is marked in\n%s", seed, s.html)
		}
	}
	if done < 50 {
		t.Errorf("only %d forms were done", done)
	}
}

// Until its row is removed, a text stays in its field, whatever is pressed. When the form is done, it is in the value.
func TestNothingThatIsTypedIsDropped(t *testing.T) {
	inValues := 0
	for seed := range uint64(300) {
		in := &inventor{Rand: rand.New(rand.NewPCG(seed, 2)), definitions: object{}}
		source, _ := in.objectSchema(0)
		source["$defs"] = in.definitions
		s, typed := open(t, ForAnswer(source)), map[string]string{}
		for step := range 12 {
			var buttons []string
			for i, n := range s.elements {
				switch name := attribute(n, "name"); {
				case n.Data == "button":
					buttons = append(buttons, attribute(n, "value"))
				case attribute(n, "type") == "radio":
					s.values.Set(name, attribute(n, "value"))
				case (n.Data == "textarea" || attribute(n, "type") == "text") && in.IntN(2) == 0:
					typed[name] = fmt.Sprintf("7%02d%04d7", step, i) // both a text and a number
					s.values.Set(name, typed[name])
				}
			}
			pressed := pick(in, buttons...)
			if row, isRemoval := strings.CutPrefix(pressed, remove); isRemoval {
				maps.DeleteFunc(typed, func(name, _ string) bool { return strings.HasPrefix(name+".", row+".") })
			}
			s.press(pressed)
			for name, text := range typed {
				if s.values.Get(name) != text || (s.filled.Done && !strings.Contains(s.outcome(), text)) {
					t.Fatalf("seed %d: %s has lost %s in %s: %s\n%s", seed, pressed, text, name, s.outcome(), s.html)
				}
				if s.filled.Done {
					inValues++
				}
			}
		}
	}
	if inValues < 1000 {
		t.Errorf("only %d texts reached a value", inValues)
	}
}
