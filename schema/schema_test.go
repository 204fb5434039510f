package schema

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphc/graphc/schema/jsonvalue"
)

func parse(t testing.TB, text string) any {
	t.Helper()
	value, err := jsonvalue.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestValidate(t *testing.T) {
	for _, c := range []struct{ schema, value, want string }{
		{`{}`, `[1]`, ""},
		{`{"type":"integer"}`, `9007199254740993`, ""},
		{`{"type":"integer"}`, `1.5`, "expected integer, but got a number"},
		{`{"type":"string"}`, `null`, "expected string, but got nil"},
		{`{"minimum":1}`, `0`, "must be >= 1 but found 0"},
		{`{"minimum":12345678901234567891}`, `12345678901234567890`, "must be >= 12345678901234567891 but found 12345678901234567890"},
		{`{"$defs":{"a b":{"exclusiveMaximum":-9007199254740993}},"items":{"$ref":"#/$defs/a%20b"}}`, `[0]`, "at `[0]`: must be < -9007199254740993 but found 0"},
		{`{"multipleOf":12345678901234567891}`, `5`, "5 not multipleOf 12345678901234567891"},
		{`{"format":"email"}`, `"only an annotation"`, ""},
		{`{"items":{"properties":{"a b":{"type":"string"},"c":{"type":"string"}}}}`, `[{},{},{"c":1,"a b":2},{},{},{},{},{},{},{},{"c":1}]`,
			"at `[2][\"a b\"]`: expected string, but got an integer"},
		{`{"additionalProperties":false}`, `{"c":1,"a":1,"b":1}`, "properties that are not allowed: 'a', 'b', 'c'"},
		{`{"anyOf":[{"type":"null"},{"required":["a"]}]}`, `{}`, "fits none of the alternatives: expected null, but got an object; missing properties: 'a'"},
		{`{"oneOf":[{"type":"null"},{"properties":{"a":{"const":1}}}],"not":{"type":"null"}}`, `{"a":2}`, "at `a`: value must be \"1\""},
		{`{"$defs":{"n":{"type":"number"}},"items":{"$ref":"#/$defs/n"}}`, `[true]`, "at `[0]`: expected number, but got a boolean"},
	} {
		s, err := Compile(parse(t, c.schema).(map[string]any))
		if err != nil {
			t.Fatalf("%s: %v", c.schema, err)
		}
		for range 20 { // the library's order is random
			got := ""
			if err := s.Validate(parse(t, c.value)); err != nil {
				got = err.Error()
			}
			if got != c.want {
				t.Fatalf("%s against %s:\n got %s\nwant %s", c.value, c.schema, got, c.want)
			}
		}
	}
}

func TestNoSchemaAcceptsAll(t *testing.T) {
	empty, err := Compile(nil)
	if err != nil || empty.Validate(1) != nil || (*Schema)(nil).Validate(1) != nil {
		t.Error("a value was refused")
	}
}

func TestCompileRefuses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		`{"$ref":"file://` + filepath.ToSlash(file) + `"}`: "no file or address is ever read",
		`{"$ref":"other.json"}`:                            `"other.json" is outside`,
		`{"$ref":"#/$defs/none"}`:                          "#/$defs/none not found",
		`{"$ref":"#"}`:                                     "infinite loop",
		`{"properties":{"a":{"minLength":-1}}}`:            "at `properties.a.minLength`",
		`{"pattern":"("}`:                                  "at `pattern`",
	} {
		if _, err := Compile(parse(t, text).(map[string]any)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestNaNIsAnError(t *testing.T) {
	s, _ := Compile(map[string]any{"minimum": 1})
	if s.Validate(math.NaN()) == nil {
		t.Error("NaN passed a bound")
	}
}

// The shortcut may never pass a schema or a value that the library refuses.
func TestPlainSchemasAgreeWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := parse(t, `[null,true,false,-1,2,1.5,"a","(","string","object","integer",[],["a"],["a","a"],["a",1],["array","null"],
		{},{"a":1},{"a":"a","b":[]},{"type":"string"},{"a":{"type":"integer"}},{"a":{"enum":["a"]},"b":{}}]`).([]any)
	keywords := strings.Fields("type enum required items properties additionalProperties minimum maxItems title default pattern const format examples uniqueItems")
	accepted := 0
	for range 3000 {
		schemaJSON := map[string]any{}
		for range 1 + random.IntN(3) {
			schemaJSON[keywords[random.IntN(len(keywords))]] = values[random.IntN(len(values))]
		}
		plain := newPlainSchema(schemaJSON)
		if plain == nil {
			continue
		}
		full, err := compileFull(schemaJSON)
		if err != nil {
			t.Fatalf("%v: %v", schemaJSON, err)
		}
		for _, value := range values {
			if plain.surelyAccepts(value) {
				accepted++
				if err := full.Validate(value); err != nil {
					t.Fatalf("%v against %v: %v", value, schemaJSON, err)
				}
			}
		}
	}
	if accepted == 0 {
		t.Error("the shortcut was never taken")
	}
}

func BenchmarkCompileAndValidate(b *testing.B) {
	schemaJSON := parse(b, `{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`).(map[string]any)
	value := parse(b, `{"text":"hello"}`)
	for b.Loop() {
		if s, _ := Compile(schemaJSON); s.Validate(value) != nil {
			b.Fatal("refused")
		}
	}
}
