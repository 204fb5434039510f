package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/pflag"

	"github.com/graphc/graphc/cmd/internal/report"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler"
)

// manual has the text of each page, by its path.
func manual(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../../docs/*.md") // the pattern is valid
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md", "../../examples/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

func blocks(page, language string) (found []string) {
	for _, rest := range strings.Split(page, "```"+language+"\n")[1:] {
		text, _, _ := strings.Cut(rest, "```")
		found = append(found, text)
	}
	return found
}

func TestTheManualsGraphsAreClean(t *testing.T) {
	graphs := 0
	for path, page := range manual(t) {
		files := map[string][]byte{} // a block whose first line is a comment with a file's name
		for _, block := range blocks(page, "yaml") {
			if line, _, _ := strings.Cut(block, "\n"); strings.HasPrefix(line, "# ") {
				files[line[2:]] = []byte(block)
			}
		}
		for _, block := range blocks(page, "yaml") {
			// The page of checks shows mistakes on purpose, and has a test of its own.
			if !strings.Contains(block, "\nstart:") || filepath.Base(path) == "checks.md" {
				continue
			}
			graphs++
			for _, d := range compiler.CompileUnsaved("example.graph.yaml", []byte(block), files).Diagnostics {
				t.Errorf("%s: line %d: %s: %s\nin:\n%s", path, d.Line, d.Code, d.Message, block)
			}
		}
	}
	if graphs == 0 {
		t.Error("the manual has no graph")
	}
}

// examples has the manual's graphs as NAME.graph.yaml, and its scenarios as NAME.test.yaml.
// Of two with one name, the later counts.
func examples(t *testing.T) map[string]string {
	graph := regexp.MustCompile(`^name: ([\w-]+)\n`)
	scenarios := regexp.MustCompile(`^graph: ([\w-]+)\.graph\.yaml`)
	files, pages := map[string]string{}, manual(t)
	for _, path := range slices.Sorted(maps.Keys(pages)) {
		for _, block := range blocks(pages[path], "yaml") {
			if match := graph.FindStringSubmatch(block); match != nil {
				files[match[1]+".graph.yaml"] = block
			}
			if match := scenarios.FindStringSubmatch(block); match != nil {
				files[match[1]+".test.yaml"] = block
			}
		}
	}
	return files
}

// Each script starts in a folder with the manual's examples, and tries what the manual says of them.
func TestTheManualsExamplesGoAsItSays(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	files := examples(t)
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/manual",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			for name, text := range files {
				if err := os.WriteFile(filepath.Join(env.WorkDir, name), []byte(text), 0o600); err != nil {
					return err
				}
			}
			return nil
		},
	})
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, link := manual(t), regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	anchors := func(page string) (found []string) {
		for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(strings.ToLower(page), -1) {
			found = append(found, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(heading[1], ""), " ", "-"))
		}
		return found
	}
	for path, page := range pages {
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(pages["../../README.md"], "(docs/"+name) {
			t.Errorf("the README does not list %s", name)
		}
		for _, match := range link.FindAllStringSubmatch(regexp.MustCompile("(?s)```.*?```").ReplaceAllString(page, ""), -1) {
			target := path
			if match[1] != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(path), match[1]))
			}
			if _, err := os.Stat(target); err != nil || (match[2] != "" && !slices.Contains(anchors(pages[target]), match[2])) {
				t.Errorf("%s: %s leads nowhere", path, match[0])
			}
		}
	}
}

func TestTheManualHasEveryFlagAndErrorCode(t *testing.T) {
	text := strings.Join(slices.Collect(maps.Values(manual(t))), "\n")
	for _, cmd := range rootCommand().Commands() {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !strings.Contains(text, "--"+f.Name) && (f.Shorthand == "" || !strings.Contains(text, "`-"+f.Shorthand+" ")) {
				t.Errorf("the manual lacks %s --%s", cmd.Name(), f.Name)
			}
		})
	}
	source, err := os.ReadFile("../../runtime/event/errors.go")
	codes := regexp.MustCompile(`Code = "(\w+)"`).FindAllSubmatch(source, -1)
	if len(codes) == 0 {
		t.Fatal("no codes: ", err)
	}
	tables := manual(t)["../../docs/language.md"] + manual(t)["../../docs/runs.md"]
	for _, code := range codes {
		if !regexp.MustCompile("(?m)^\\| [^|]*`" + string(code[1]) + "`").MatchString(tables) {
			t.Errorf("the error %s has no row in the manual", code[1])
		}
	}
}

func TestTheTutorialsScenariosPass(t *testing.T) {
	dir, steps := t.TempDir(), blocks(manual(t)["../../docs/tutorial.md"], "yaml")
	for name, text := range map[string]string{"report.graph.yaml": steps[len(steps)-2], "report.test.yaml": steps[len(steps)-1]} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := exec.Command("graphc", "test", dir).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestTheManualsProgramRuns(t *testing.T) {
	dir := t.TempDir()
	source, program := filepath.Join(dir, "main.go"), filepath.Join(dir, "program.exe")
	if err := os.WriteFile(source, []byte(blocks(manual(t)["../../docs/embedding.md"], "go")[0]), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command("go", "build", "-o", program, source).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	run := exec.Command(program)
	run.Dir = dir
	if output, err := run.CombinedOutput(); string(output) != "completed HELLO, WORLD\n" {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestReadmeIsTrue(t *testing.T) {
	block := func(language string) string { return blocks(manual(t)["../../README.md"], language)[0] }
	validate := func(graph string) string {
		var found report.Report
		result := compiler.CompileSource("company-check.graph.yaml", []byte(graph))
		for _, d := range result.Diagnostics {
			found.Add(d, result.Source(d.File))
		}
		var out strings.Builder
		if err := found.WriteText(&out, terminal.Painter{}); err != nil {
			t.Fatal(err)
		}
		return strings.TrimSuffix(out.String(), "\n")
	}
	if got := validate(block("yaml")); got != "" {
		t.Errorf("the graph is not clean:\n%s", got)
	}
	if got := validate(strings.Replace(block("yaml"), ", reducer: merge", "", 1)); got != block("text") {
		t.Errorf("without its reducer, the graph now gives:\n%s", got)
	}
}
