package dsl

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"gopkg.in/yaml.v3"

	"github.com/graphc/graphc/schema/jsonvalue"
)

func readData(t testing.TB, text string) any {
	t.Helper()
	value, _, diagnostics := ParseData("data", []byte(text))
	if len(diagnostics) > 0 {
		t.Fatalf("%s\nin:\n%.2000s", render(diagnostics), text)
	}
	return value.JSON()
}

func toJSON(t testing.TB, value any) string {
	t.Helper()
	data, err := jsonvalue.Encode(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestValuesFollowYAML12(t *testing.T) {
	for text, want := range map[string]string{
		"": "null",
		"a: \"x\n  b: y\nz\"\nc:\n- 'x\n  d: y'\ne:\n  'x\n  f: y'":           `{"a":"x b: y z","c":["x d: y"],"e":"x f: y"}`,
		"[on, no, Yes, 2026-01-02, 1_000, 1:30, 0b1, 1.2.3, -, e1]":           `["on","no","Yes","2026-01-02","1_000","1:30","0b1","1.2.3","-","e1"]`,
		"[010, 0o10, 0x1F, +1, 1.0, 1.9, .5, 1e3, 9007199254740993, ~, TRUE]": `[10,8,31,1,1,1.9,0.5,1000,9007199254740993,null,true]`,
		`[!!str 010, !!int "3", "true", &a 'x', *a, "${{ a }}"]`:              `["010",3,"true","x","x","${{ a }}"]`,
		"on: 1\n200: 2\nnull: 3\n'<<': 4":                                     `{"200":2,"<<":4,"null":3,"on":1}`,
		"- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 0, <<: [*a, *b]}":        `[{"x":1,"y":1},{"y":2,"z":2},{"x":0,"y":1,"z":2}]`,
		"a: &a\nb: *a\n&k c: !!map\n  d: {e: }":                               `{"a":null,"b":null,"c":{"d":{"e":null}}}`,
		`{"a\/b": "\ud83d\ude00\/\\/ \\ud83d \U000F0000"}`:                    "{\"a/b\":\"😀/\\\\/ \\\\ud83d \U000F0000\"}",
		`[a\/b, '\/\ud83d']`:                     `["a\\/b","\\/\\ud83d"]`,
		"a: x\u2028y\u0085z\x7f\nb: 1":           "{\"a\":\"x\\u2028y\u0085z\x7f\",\"b\":1}",
		"{a: Why?, b: [http://x/?y=1], ? c : d}": `{"a":"Why?","b":["http://x/?y=1"],"c":"d"}`,
		"%YAML 1.2\n---\na: 1\n...\n---\n":       `{"a":1}`,
		"{\n\t\"a\":1,\n\t\"b\":\t[]\n}":         `{"a":1,"b":[]}`,
	} {
		if got := toJSON(t, readData(t, text)); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestSavedFormsReadTheSame(t *testing.T) {
	for path, text := range readFiles(t, "good/*.yaml") {
		text += "x-text: Größe 株式会社 שלום 😀\n"
		want := readData(t, text)
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		indented, _ := json.MarshalIndent(want, "", "\t")
		for name, form := range map[string]string{
			"BOM": "\uFEFF" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"),
			"UTF-16LE": little, "UTF-16BE": big, "leading ---": "---\n" + text, "no last line break": strings.TrimSpace(text),
			"JSON": strings.ReplaceAll(toJSON(t, want), "/", `\/`), "JSON with tabs": string(indented),
		} {
			mustParse(t, form)
			if diff := cmp.Diff(want, readData(t, form)); diff != "" {
				t.Errorf("%s as %s:\n%s", path, name, diff)
			}
		}
	}
}

// Random text around expressions is written in every style of scalar. Each
// name in an expression must then be found at its own place in the file.
func TestSpansInsideScalars(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	filler := []string{"word", " ", "\n", "\n\n", "  ", "\t", "é", "😀", `"`, "'", `\`, "#", ": ", "/", "\u00a0", "alpha"}
	styles := []yaml.Style{0, yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle}
	for range 2000 {
		text := "x"
		for range 3 {
			for range random.IntN(6) {
				text += filler[random.IntN(len(filler))]
			}
			text += "${{ first + 'é\"' +" + filler[1+random.IntN(4)] + "second }}"
		}
		scalar := &yaml.Node{Kind: yaml.ScalarNode, Value: text, Style: styles[random.IntN(len(styles))], Anchor: []string{"", "a"}[random.IntN(2)]}
		outputs, err := yaml.Marshal(map[string]any{"outputs": map[string]any{"text": scalar}})
		if err != nil {
			t.Fatal(err)
		}
		file := strings.ReplaceAll("name: g\nstart: end\nnodes: {}\n"+string(outputs), "\n", []string{"\n", "\r\n"}[random.IntN(2)])
		exprs, from := mustParse(t, file).Outputs.Field("text").Exprs, 0
		if len(exprs) != 3 {
			t.Fatalf("%d expressions in:\n%s", len(exprs), file)
		}
		for _, e := range exprs {
			first, second := from+strings.Index(file[from:], "first"), from+strings.Index(file[from:], "second")
			from = second + len("second")
			if e.Span != (Span{Start: first, End: from}) || e.Sub(0, 5) != (Span{Start: first, End: first + 5}) || e.Sub(len(e.Text)-6, len(e.Text)) != (Span{Start: second, End: from}) {
				t.Fatalf("%q is put at %v in:\n%s", e.Text, e.Span, file)
			}
		}
	}
}

func TestLocateAndOffsetAgree(t *testing.T) {
	source := &Source{Text: strings.Repeat("aé😀", 50) + "\r\n\rb\n" + strings.Repeat("株", 100)}
	line, column := 1, 1
	for offset, char := range source.Text {
		if at := source.Locate(Span{Start: offset, End: offset}); char != '\n' && (at.Line != line || at.Column != column || source.Offset(line, column) != offset) {
			t.Fatalf("offset %d is %d:%d, got %d:%d and back %d", offset, line, column, at.Line, at.Column, source.Offset(line, column))
		}
		if column++; char == '\n' || char == '\r' && source.Text[offset+1] != '\n' {
			line, column = line+1, 1
		}
	}
	if source.Line(2) != "" || source.Line(3) != "b" || source.Line(9) != "" || source.Offset(3, 99) != strings.Index(source.Text, "b")+1 {
		t.Error("a line's end is misplaced")
	}
}
