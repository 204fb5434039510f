package format

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/graphc/graphc/dsl"
)

func mustFormat(t *testing.T, text string) string {
	t.Helper()
	formatted, _, problems := Source("a.graph.yaml", []byte(text))
	if len(problems) > 0 {
		t.Fatalf("%+v in:\n%s", problems, text)
	}
	return string(formatted)
}

var styles = []struct{ name, given, want string }{
	{"indentation", "  a:\n      b:    1\n      c :\n       d: 2\n  e: 3", "a:\n  b: 1\n  c:\n    d: 2\ne: 3\n"},
	{"lists", "a:\n-   b: 1\n    c:\n    -  - x\n       - y\n-\n      z\nd: 1\n", "a:\n  - b: 1\n    c:\n      - - x\n        - y\n  -\n    z\nd: 1\n"},
	{"brackets", "a:  { b: [ 1 ,2 ] ,c: { },d: , e:  x  y}\n", "a: {b: [1, 2], c: {}, d: , e: x  y}\n"},
	{"brackets over lines", "a:\n- [\n        1, # one\n # two\n    {b: 2,\n c: 3},\n ]\n", "a:\n  - [\n      1, # one\n      # two\n      {b: 2,\n        c: 3},\n    ]\n"},
	{"JSON", "{\n\t\"a\":\"\\/\\ud83d\\ude00\",\n\t\"b\" : [\n\t\t1\n\t]\n}", "{\n  \"a\": \"\\/\\ud83d\\ude00\",\n  \"b\": [\n    1\n  ]\n}\n"},
	{"blank lines", "\n\na: 1  \n \n\n\nb: 2\nc: 3\n\n\n", "a: 1\n\nb: 2\nc: 3\n"},
	{"scalars stay as written", "a:   '010'\nb:   010\nc:   \"😀 #x\"\nd:   http://x/#y?z\ne:   ~\nf:\n", "a: '010'\nb: 010\nc: \"😀 #x\"\nd: http://x/#y?z\ne: ~\nf:\n"},
	{"anchors", "a:   &a\n    b:  !!str   1\nc:\n    <<:   [ *a ]\n    d:  *a\ne:  &k k\n*k : 1\n", "a: &a\n  b: !!str 1\nc:\n  <<: [*a]\n  d: *a\ne: &k k\n*k : 1\n"},
	{"overridden merge", "a:\n    <<:  {b: [x  y, ' ]'], c: 1}\n    b: 2\n", "a:\n  <<: {b: [x  y, ' ]'], c: 1}\n  b: 2\n"},
	{"explicit key", "?   a\n:   - 1\n    - 2\n", "? a\n: - 1\n  - 2\n"},
	{"markers", "%YAML 1.2\n---   # top\n a:  1\n...\n", "%YAML 1.2\n--- # top\na: 1\n...\n"},
	{
		"comments", "  # head\na:    # of a\n#off: 1\n    b: 1\n    # ends a\n\n # of c\nc:\n      # empty\nd: 1\n# foot  \n",
		"# head\na: # of a\n  #off: 1\n  b: 1\n  # ends a\n\n# of c\nc:\n  # empty\nd: 1\n# foot\n",
	},
	{"a comment that goes on", "é:   1   # one\n         # more\nb: 2\n", "é: 1 # one\n     # more\nb: 2\n"},
	{"only comments", "\n  # a\n", "# a\n"},
	{"nothing", "", ""},
	{
		"block strings", "a:\n    b:   |   # why\n          # text  \n\n\n            more\n       # note\n\n\n    c: >-\n     x\n     y",
		"a:\n  b: | # why\n    # text  \n\n\n      more\n  # note\n\n  c: >-\n    x\n    y\n",
	},
	{"block string with a given margin", "a:\n- |1\n   x\n y\n", "a:\n  - |1\n     x\n   y\n"},
	{"block string that keeps its end", "a:  |+\n x\n\n\nb:  |+\n\n\n", "a: |+\n  x\n\n\nb: |+\n\n\n"},
	{"block string at the end of the file", "a:  |\n x", "a: |\n  x"},
	{"strings over lines", "a:  one  \n        two\n\n\n three\nb:  \"x\\ \n      y\\\n z\"\n", "a: one\n  two\n\n\n  three\nb: \"x\\ \n  y\\\n  z\"\n"},
}

func TestStyle(t *testing.T) {
	for _, test := range styles {
		t.Run(test.name, func(t *testing.T) {
			for _, given := range []string{test.given, test.want} {
				if diff := cmp.Diff(test.want, mustFormat(t, given)); diff != "" {
					t.Errorf("%q (-want +got):\n%s", given, diff)
				}
			}
		})
	}
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for _, test := range styles {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(test.given)
		if err != nil {
			t.Fatal(err)
		}
		for given, want := range map[string]string{
			"\uFEFF" + test.given: test.want, utf16: test.want, crlf(test.given): crlf(test.want),
			strings.ReplaceAll(strings.TrimPrefix(test.given, "%YAML 1.2\n"), "\n", "\r"): strings.TrimPrefix(test.want, "%YAML 1.2\n"),
		} {
			if got := mustFormat(t, given); got != want {
				t.Errorf("%q gives %q, want %q", given, got, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for given, want := range map[string]string{
		"a: [1\n":             "never closed",
		"a: 1\na:  2\n":       "given twice",
		"when:  !done\n":      "as a tag",
		"a: 1\n---\nb: 2\n":   "second YAML document",
		"a: &a [*a]\n":        "its own anchor",
		"a: \x00":             "binary",
		"a: 1\nb: \xe9t\xe9 ": "not UTF-8",
		strings.Repeat("[\n", 190) + strings.Repeat("1,\n", 50_000) + strings.Repeat("]", 190): "16 MiB",
	} {
		formatted, _, problems := Source("a.graph.yaml", []byte(given))
		if formatted != nil || len(problems) == 0 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%.80q gives %.80q and %+v, want %q", given, formatted, problems, want)
		}
	}
}

func TestAChangeOfMeaningIsCaught(t *testing.T) {
	const given = "a: [1, {b: x y}]\nc: 2 # why\n"
	root, _, _ := dsl.ParseData("a.yaml", []byte(given))
	for formatted, want := range map[string]string{
		"a: [1, {b: xy}]\nc: 2 # why\n": "x y",
		"a: [1, {b: x y}]\nc: 2# why\n": "2",
		"a: [1, {b: x y}] c: 2 # why\n": "a: [1, {b: x y}]\nc: 2",
		"a: [1, {b: x y}]\nc: 2\n":      "a: [1, {b: x y}]\nc: 2",
	} {
		changed := changedValue(given, root, formatted)
		if changed == nil || given[changed.Span.Start:changed.Span.End] != want {
			t.Errorf("%q: got %+v, want %q", formatted, changed, want)
		}
	}
}
