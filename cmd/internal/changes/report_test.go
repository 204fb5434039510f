package changes

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/diff"
)

// between compares two folders. Each file has its old and its new text.
func between(t *testing.T, files map[string][2]string) *Report {
	t.Helper()
	folders := []string{t.TempDir(), t.TempDir()}
	for name, texts := range files {
		for side, folder := range folders {
			if err := os.WriteFile(filepath.Join(folder, name+".graph.yaml"), []byte(texts[side]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	report, err := Between(folders[0], folders[1], "", nil)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// outsideCode drops fenced blocks and code spans, by the rules of CommonMark.
func outsideCode(markdown string) string {
	var prose strings.Builder
	fence, ticks := "", regexp.MustCompile("`+")
	for line := range strings.Lines(markdown) {
		bare := strings.TrimSpace(line)
		switch {
		case fence != "":
			if strings.HasPrefix(bare, fence) && strings.Trim(bare, "`") == "" {
				fence = ""
			}
		case strings.HasPrefix(bare, "```"):
			fence = ticks.FindString(bare)
		default:
			open, done := "", 0
			for _, at := range ticks.FindAllStringIndex(line, -1) {
				if run := line[at[0]:at[1]]; open == "" {
					prose.WriteString(line[done:at[0]])
					open, done = run, at[0]
				} else if run == open {
					open, done = "", at[1]
				}
			}
			prose.WriteString(line[done:])
		}
	}
	return prose.String()
}

func TestTextFromGraphsStaysText(t *testing.T) {
	for _, text := range []string{"@team <b>x</b> #12 https://x.example", "` @team `", "a ``` @team", "x\n```\n@team\n````\n@team", "\x1b[2J@team\r@team", "`` @team ` @team"} {
		quoted := strings.ReplaceAll(fmt.Sprintf("%q", text), `\x1b`, `\e`)
		condition := fmt.Sprintf("%q", "inputs.s == "+fmt.Sprintf("%q", text))
		report := between(t, map[string][2]string{
			"@team `a": {
				"{name: g, inputs: {s: string, o: object}, start: a, nodes: {a: {next: b}, b: {interrupt: {}, next: c}, c: {call: {func: f, with: {k: 1}}, next: end}}}",
				"{name: g, description: " + quoted + ", inputs: {s: string, o: {type: object, required: [" + quoted + "]}}, start: a, nodes: {a: {next: [{when: " + condition +
					", to: c}, {else: b}]}, b: {interrupt: {}, next: c}, c: {call: {func: f, with: {k: " + quoted + ", " + quoted + ": 1}}, next: end}}}",
			},
			"broken": {"{name: g, " + quoted + ": 1}", "{}"},
		})
		markdown := string(report.Markdown(t.Context()))
		if !strings.Contains(markdown, "can now run without") || !strings.Contains(markdown, "@team") {
			t.Fatalf("the graph was not compared:\n%s", markdown)
		}
		if prose := outsideCode(strings.TrimPrefix(markdown, marker)); strings.ContainsAny(prose, "@<`") || strings.Contains(prose, "://") {
			t.Errorf("%q gets out of its code:\n%s", text, markdown)
		}
		if all := markdown + string(report.Text(terminal.Painter{})); strings.ContainsAny(all, "\x1b\r") {
			t.Errorf("%q can steer a terminal:\n%q", text, all)
		}
	}
}

func TestACommentShowsNoCredential(t *testing.T) {
	const token = "4f9c2b7e81d05a63"
	for _, action := range []string{
		"http: {url: 'https://a.example/a?api_key=" + token + "'}", "http: {url: 'https://ada:" + token + "@a.example'}",
		"exec: {command: [run, --token, " + token + "]}", "http: {url: 'https://hooks.slack.com/services/T0/B0/" + token + "'}",
	} {
		report := between(t, map[string][2]string{"g": {
			"{name: g, start: a, nodes: {a: {next: b}, b: {" + action + ", next: end}}}", "{name: g, start: a, nodes: {a: {next: end}}}",
		}})
		if markdown := string(report.Markdown(t.Context())); strings.Contains(markdown, token[:8]) || !strings.Contains(markdown, "```mermaid") {
			t.Errorf("%s gives:\n%s", action, markdown)
		}
	}
}

func TestACommentHasNoDiagramThatShowsNothing(t *testing.T) {
	const graph = "{name: g, inputs: {v: %s}, start: a, nodes: {a: {next: end}}}"
	report := between(t, map[string][2]string{"g": {fmt.Sprintf(graph, "string"), fmt.Sprintf(graph, "number")}})
	if markdown := string(report.Markdown(t.Context())); !report.Breaking || strings.Contains(markdown, "mermaid") {
		t.Error(markdown)
	}
}

func TestACommentFitsGitHub(t *testing.T) {
	for _, size := range []struct{ graphs, nodes int }{{1, 1500}, {12, 40}, {400, 1}} {
		graph := func(word, inputs string) string {
			text := "name: g\ninputs: {" + inputs + "}\nstart: n0\nnodes:\n"
			for i := range size.nodes {
				text += fmt.Sprintf("  n%d: {call: {func: f, with: {v: %s%[1]d}}, next: n%[3]d}\n", i, strings.Repeat(word, 20), i+1)
			}
			return text + fmt.Sprintf("  n%d: {next: end}\n", size.nodes)
		}
		files := map[string][2]string{"z": {graph("a", "gone: string"), graph("é", "")}}
		for i := range size.graphs - 1 {
			files[fmt.Sprint("g", i)] = [2]string{graph("a", ""), graph("é", "")}
		}
		markdown := string(between(t, files).Markdown(t.Context()))
		if len(markdown) > maxComment {
			t.Errorf("%v: the comment has %d bytes", size, len(markdown))
		}
		if !strings.Contains(markdown, "the input `gone` is removed") {
			t.Errorf("%v: the heaviest change is left out", size)
		}
		if prose := outsideCode(markdown); !strings.Contains(prose, "left out") && !strings.Contains(prose, "would not fit") {
			t.Errorf("%v: it does not say what is left out", size)
		}
	}
}

func TestALongTextShowsWhatDiffers(t *testing.T) {
	numbered := func(format string, count int) (text string) {
		for i := range count {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	lines, paragraph := numbered("line %d\n", 100), numbered("This is sentence %d. ", 100)
	for _, c := range []struct {
		old, now string
		want     []string
	}{
		{lines, strings.Replace(lines, "line 50", "half", 1), []string{"  …", "  line 49", "- line 50", "+ half", "  line 51", "  …"}},
		{paragraph, strings.Replace(paragraph, "sentence 50", "half", 1), []string{"  …", "  This is sentence 49. ", "- This is sentence 50. ", "+ This is half. ", "  This is sentence 51. ", "  …"}},
		{"a\nb", "a\nb\n", []string{"  (only a line end differs)"}},
	} {
		if difference := cmp.Diff(c.want, lineDiff(diff.Change{Old: c.old, New: c.now})); difference != "" {
			t.Errorf("-want +got:\n%s", difference)
		}
	}
	rewritten := strings.Join(lineDiff(diff.Change{Old: lines, New: numbered("row %d\n", 100)}), "\n")
	if strings.Count(rewritten, "\n") > mostLines || !strings.Contains(rewritten, "- line 0\n") || !strings.HasSuffix(rewritten, "+ … and 90 more lines") {
		t.Errorf("a text that is all new gives:\n%s", rewritten)
	}
	if unbroken := broken(strings.Repeat("語", 100)); !utf8.ValidString(unbroken) || strings.Count(unbroken, "\n") != 3 {
		t.Errorf("text without spaces gives %q", unbroken)
	}
}
