package format

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl"
)

// typist writes a random graph in a random hand.
type typist struct {
	*rand.Rand
	names   int
	anchors []string
}

func (t *typist) pick(among ...string) string { return among[t.IntN(len(among))] }
func (t *typist) gap() string                 { return t.pick(" ", " ", "  ", "    ") }
func (t *typist) slack() string               { return t.pick("", "", " ", "  ") }
func (t *typist) deeper(column int) int       { return column + 1 + t.IntN(5) }
func spaces(n int) string                     { return strings.Repeat(" ", n) }

func (t *typist) name(prefix string) string {
	t.names++
	return fmt.Sprint(prefix, t.names)
}

// lineEnd ends a line, perhaps with comments and blank lines.
func (t *typist) lineEnd() string {
	text := t.pick("", "", "  ", t.gap()+t.name("# note: [")) + "\n"
	for t.IntN(4) == 0 {
		text += spaces(t.IntN(12)) + t.pick("", t.name("# note: [")) + "\n"
	}
	return text
}

func (t *typist) scalar(column int) string {
	fold := t.slack() + t.pick("\n", "\n\n\n") + spaces(t.deeper(column))
	return t.pick("1", "010", "~", "two  words", "a#b", "-x", "http://h/?q", `"é😀: #, ]"`, `'it''s'`, `""`, "!!str"+t.gap()+"5",
		`"${{ 1 + 2 }}"`, "one"+fold+"two", `"a\ `+fold+`# b "`, `'a`+fold+`- b'`)
}

func (t *typist) flow(column, depth int) string {
	if depth == 0 || t.IntN(3) == 0 {
		if len(t.anchors) > 0 && t.IntN(5) == 0 {
			return "*" + t.pick(t.anchors...)
		}
		return t.scalar(column)
	}
	pause := func() string { return t.pick(t.slack(), t.slack(), t.lineEnd()+spaces(t.deeper(column))) }
	brackets, entries := t.pick("[]", "{}"), make([]string, t.IntN(4))
	for i := range entries {
		if entries[i] = pause(); brackets == "{}" {
			entries[i] += t.name("k") + t.slack() + ":" + t.gap()
		}
		entries[i] += t.flow(column, depth-1) + pause()
	}
	return brackets[:1] + strings.Join(entries, ",") + brackets[1:]
}

func (t *typist) blockString(column int) string {
	margin := t.deeper(column)
	text := t.pick("|", ">") + t.pick("", "-", "+") + t.pick("", fmt.Sprint(margin-column)) + t.pick("", t.name("  # note: [")) + "\n"
	text += t.pick("", "\n") + spaces(margin) + "first: line\n"
	for range t.IntN(4) {
		text += t.pick("", spaces(margin)+t.pick("", "  ", "\tx", "# text ", "  - deeper  ", "'")) + "\n"
	}
	return text + t.pick("", "", spaces(t.IntN(margin))+t.name("# note: [")+"\n")
}

// value follows the colon or the dash of an entry in a column.
func (t *typist) value(column, depth int, afterDash bool) (text string) {
	if t.IntN(6) == 0 {
		anchor := t.name("a")
		defer func() { t.anchors = append(t.anchors, anchor) }()
		return t.gap() + "&" + anchor + t.lineEnd() + t.block(t.deeper(column), depth, t.IntN(2) == 0)
	}
	switch choice := t.IntN(4 + 2*min(depth, 2)); {
	case choice == 0:
		return t.gap() + t.blockString(column)
	case choice == 1:
		return t.lineEnd() + t.pick("", spaces(t.deeper(column))+t.flow(column, 0)+t.lineEnd())
	case choice < 4:
		return t.gap() + t.flow(column, 2) + t.lineEnd()
	case choice == 4 && afterDash:
		return t.block(t.deeper(column+1), depth, t.IntN(2) == 0)[column+1:]
	case choice == 4:
		return t.lineEnd() + t.block(column, depth, true)
	}
	return t.lineEnd() + t.block(t.deeper(column), depth, t.IntN(2) == 0)
}

func (t *typist) block(column, depth int, list bool) (text string) {
	for range 1 + t.IntN(3) {
		start := "-"
		if !list {
			start = fmt.Sprintf(t.pick("%s", `"%s"`, "%s x"), t.name("k")) + t.slack() + ":"
		}
		text += spaces(column) + start + t.value(column, max(depth-1, 0), list)
	}
	return text
}

func (t *typist) graph() string {
	text := t.lineEnd() + "name: random\nstate: {x: any}\nstart: n0\nnodes:" + t.lineEnd()
	outer := t.deeper(0)
	for i, next := range []string{"n1", "end"} {
		inner := t.deeper(outer)
		key := t.deeper(inner)
		text += fmt.Sprintf("%sn%d:%s%snext: %s%s", spaces(outer), i, t.lineEnd(), spaces(inner), next, t.lineEnd())
		text += spaces(inner) + "set:\n" + spaces(key) + "x:" + t.value(key, 3, false)
	}
	text = t.pick(text, text, strings.TrimSuffix(text, "\n"))
	return t.pick(text, text, strings.ReplaceAll(text, "\n", "\r\n"))
}

// meaning is a graph's diagnostics and the hash of its plan, if it has one.
func meaning(path, text string) (found []string, compiles bool) {
	result := compiler.CompileSource(path, []byte(text))
	for _, d := range result.Diagnostics {
		found = append(found, string(d.Code))
	}
	p, err := result.Plan()
	if err != nil {
		return found, false
	}
	return append(found, p.Hash()), true
}

func TestRandomGraphsKeepTheirMeaningAndComments(t *testing.T) {
	comments := regexp.MustCompile(`# note: \[\d+`)
	for seed := range uint64(1500) {
		given := (&typist{Rand: rand.New(rand.NewPCG(seed, 0))}).graph()
		before, compiles := meaning("a.graph.yaml", given)
		if !compiles {
			t.Fatalf("seed %d gives %v:\n%s", seed, before, given)
		}
		once := mustFormat(t, given)
		after, _ := meaning("a.graph.yaml", once)
		switch twice := mustFormat(t, once); {
		case twice != once:
			t.Fatalf("seed %d: formatted again\n%s\nbecomes\n%s", seed, once, twice)
		case !slices.Equal(before, after):
			t.Fatalf("seed %d: %v became %v:\n%s", seed, before, after, given)
		case !slices.Equal(comments.FindAllString(given, -1), comments.FindAllString(once, -1)):
			t.Fatalf("seed %d: the comments of\n%s\ndiffer in\n%s", seed, given, once)
		}
	}
}

// The checks' own graphs hold every kind of mistake, and `# graphc:ignore` comments.
func TestTheProjectsGraphsKeepTheirMeaning(t *testing.T) {
	margin := regexp.MustCompile(`(?m)^ +`)
	count := 0
	err := filepath.WalkDir("../../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".graph.yaml") {
			return err
		}
		data, err := os.ReadFile(path)
		for _, given := range []string{string(data), margin.ReplaceAllString(string(data), " $0"), "\n\n" + string(data)} {
			if _, _, problems := dsl.ParseData(path, []byte(given)); len(problems) > 0 {
				continue
			}
			count++
			before, _ := meaning(path, given)
			if after, _ := meaning(path, mustFormat(t, given)); !slices.Equal(before, after) {
				t.Errorf("%s: %v became %v", path, before, after)
			}
		}
		return err
	})
	if err != nil || count < 50 {
		t.Fatalf("%d graphs: %v", count, err)
	}
}

func FuzzSource(f *testing.F) {
	for _, test := range styles {
		f.Add(test.given)
	}
	f.Fuzz(func(t *testing.T, given string) {
		once, _, problems := Source("a.yaml", []byte(given))
		if len(problems) > 0 {
			return
		}
		before, _, _ := dsl.ParseData("a.yaml", []byte(given))
		after, _, _ := dsl.ParseData("a.yaml", once)
		if twice := mustFormat(t, string(once)); twice != string(once) || !reflect.DeepEqual(before.JSON(), after.JSON()) {
			t.Errorf("%q gives %q, and then %q", given, once, twice)
		}
	})
}
