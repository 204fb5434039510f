package report

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/dsl/diag"
)

type sameLine string

func (s sameLine) Line(int) string { return string(s) }

func span(file string, line, from, to int) diag.Location {
	return diag.Location{File: file, Line: line, Column: from, EndLine: line, EndColumn: to}
}

func conflict(file string) *Report {
	r := &Report{}
	r.Add(diag.Diagnostic{
		Location: span(file, 31, 3, 10), Severity: diag.Error, Code: "reducer-conflict",
		Message: "100% of\n::error::[a](b)", Help: "add a reducer,\nor a key",
		Related: []diag.Related{{Location: span(file, 22, 7, 9), Message: "here"}, {Location: span("b.yaml", 1, 2, 3), Message: "there"}},
		Fix:     &diag.Fix{Location: span(file, 31, 3, 10), Title: "rename it", Text: "other"},
	}, sameLine("  summary: x"))
	return r
}

func wantOutput(t *testing.T, want string, write func(io.Writer) error) {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestText(t *testing.T) {
	wantOutput(t, `error[reducer-conflict]: 100% of\n::error::[a](b)
  --> a.yaml:31:3
   |
31 |   summary: x
   |   ^^^^^^^
note: here (22:7)
note: there (b.yaml:1:2)
help: add a reducer,
      or a key

`, func(w io.Writer) error { return conflict("a.yaml").WriteText(w, terminal.Painter{}) })
}

func TestCaretsStandUnderTheMistake(t *testing.T) {
	long := strings.Repeat("a", 500) + "BAD" + strings.Repeat("z", 500)
	for _, c := range []struct {
		name, line    string
		at            diag.Location
		text          string
		indent, width int
	}{
		{"tabs", "\ta:\tBAD", span("", 1, 5, 8), "    a:    BAD", 10, 3},
		{"wide", "名前: 日本 x", span("", 1, 5, 7), "名前: 日本 x", 6, 4},
		{"combining", "e\u0301: BAD", span("", 1, 5, 8), "e\u0301: BAD", 3, 3},
		{"control", "\x1b[m BAD", span("", 1, 5, 8), `\x1b[m BAD`, 7, 3},
		{"empty span", "abc", span("", 1, 2, 2), "abc", 1, 1},
		{"past the end", "abc", span("", 1, 9, 12), "abc", 3, 1},
		{"several lines", "a: bcd", diag.Location{Line: 1, Column: 4, EndLine: 3, EndColumn: 1}, "a: bcd", 3, 3},
		{"long line", long, span("", 1, 501, 504), "..." + long[460:580] + "...", 43, 3},
		{"long mistake", long, span("", 1, 2, 900), long[:120] + "...", 1, 119},
	} {
		if text, indent, width := excerpt([]rune(c.line), c.at); text != c.text || indent != c.indent || width != c.width {
			t.Errorf("%s: got %q, %d, %d; want %q, %d, %d", c.name, text, indent, width, c.text, c.indent, c.width)
		}
	}
}

func TestGitHub(t *testing.T) {
	wantOutput(t, "::error file=a%2Cb%3A%25.yaml,line=31,endLine=31,col=3,endColumn=10,title=reducer-conflict::"+
		`100%25 of\n::error::[a](b)%0Anote: here (22:7)%0Anote: there (b.yaml:1:2)%0Ahelp: add a reducer,%0Aor a key`+"\n",
		conflict("./a,b:%.yaml").WriteGitHub)
}

func TestSARIF(t *testing.T) {
	var out strings.Builder
	if err := conflict("my graphs/a#1.yaml").WriteSARIF(&out, "v1", nil); err != nil {
		t.Fatal(err)
	}
	var log sarifLog
	if err := json.Unmarshal([]byte(out.String()), &log); err != nil {
		t.Fatal(err)
	}
	result := log.Runs[0].Results[0]
	at := result.Locations[0].Physical
	got := []any{at.Artifact.URI, at.Region, result.Message.Text, result.Related[1].ID, result.Fixes[0].Changes[0].Replacements[0].Inserted.Text}
	want := []any{"my%20graphs/a%231.yaml", sarifRegion{31, 3, 31, 10}, "100% of\n::error::\\[a\\](b)\nhelp: add a reducer,\nor a key\n[here](1)\n[there](2)", 2, "other"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestSARIFDoublesBracesInMessagesAndNotInFixes(t *testing.T) {
	at := span("a.yaml", 1, 1, 2)
	result := sarifResultOf(diag.Diagnostic{
		Location: at, Message: "`{0}` is text", Help: "write `${{ x }}`",
		Related: []diag.Related{{Location: at, Message: "`a[0]` is {}"}},
		Fix:     &diag.Fix{Location: at, Title: "write {}", Text: "{}"},
	})
	fix := result.Fixes[0]
	got := []string{result.Message.Text, result.Related[0].Message.Text, fix.Description.Text, fix.Changes[0].Replacements[0].Inserted.Text}
	want := []string{"`{{0}}` is text\nhelp: write `${{{{ x }}}}`\n[`a\\[0\\]` is {{}}](1)", "`a[0]` is {{}}", "write {{}}", "{}"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
