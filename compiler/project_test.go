package compiler_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

func mapFS(files map[string]string) fstest.MapFS {
	system := fstest.MapFS{}
	for name, text := range files {
		system[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return system
}

func writeTree(t testing.TB, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.CopyFS(dir, mapFS(files)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func planOfFiles(t *testing.T, files map[string]string) *plan.Plan {
	t.Helper()
	result := compileFS(t, mapFS(files))
	if len(result.Diagnostics) > 0 {
		t.Fatal(describe(result.Diagnostics))
	}
	p, err := result.Plan()
	if err == nil {
		p, err = plan.Parse(p.JSON())
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

const platform = `env: {CRM_URL: string, MAIL_URL: string}
secrets: [MAIL_TOKEN, CRM_TOKEN, MODEL_KEY]
defaults: {timeout: 30s, retry: {max_attempts: 2, delay: 3s}}
schemas:
  Order: {type: object, properties: {total: number, id: string}, required: [id, total]}
services:
  crm: {base_url: "${{ env.CRM_URL }}", auth: {bearer: "${{ secrets.CRM_TOKEN }}"}}
  mail: {base_url: "${{ env.MAIL_URL }}", auth: {bearer: "${{ secrets.MAIL_TOKEN }}"}}
providers:
  main: {base_url: "https://example.com/v1", api_key: "${{ secrets.MODEL_KEY }}"}
tools:
  count: {description: Counts., exec: {command: [./count]}}
`

func TestMovingTextIntoSharedFilesChangesNoPlan(t *testing.T) {
	const nodes = `state: {order: %[1]s}
start: fetch
nodes:
  fetch: {http: {service: crm, url: /order}, returns: %[1]s, set: {order: "${{ result }}"}, next: ask}
  ask: {llm: {model: main/large, prompt: "%[2]s"}, returns: %[1]s, set: {order: "${{ result }}"}, next: end}
`
	inline := planOfFiles(t, map[string]string{"main.graph.yaml": `name: g
env: {CRM_URL: string}
secrets: [CRM_TOKEN, MODEL_KEY]
defaults: {timeout: 30s, retry: {max_attempts: 5, delay: 3s}}
services:
  crm: {base_url: "${{ env.CRM_URL }}", auth: {bearer: "${{ secrets.CRM_TOKEN }}"}}
providers:
  main: {base_url: "https://example.com/v1", api_key: "${{ secrets.MODEL_KEY }}"}
` + fmt.Sprintf(nodes, "{type: object, properties: {total: number, id: string}, required: [id, total]}", `Mend «${{ state.order.id }}».\nBe brief.\n`)})

	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for name, saved := range map[string]func(string) string{
		"clean":        func(text string) string { return text },
		"BOM and CRLF": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16":       func(text string) string { wide, _ := utf16.String(text); return wide },
	} {
		shared := planOfFiles(t, map[string]string{
			"main.graph.yaml":    "name: g\ninclude: [team/platform.yaml]\ndefaults: {retry: {max_attempts: 5}}\n" + fmt.Sprintf(nodes, "Order", "${{ file('mend.md') }}"),
			"team/platform.yaml": saved(platform),
			"mend.md":            saved("Mend «${{ state.order.id }}».\nBe brief.\n"),
		})
		if diff := cmp.Diff(string(inline.JSON()), string(shared.JSON())); diff != "" {
			t.Errorf("%s (-inline +shared):\n%s", name, diff)
		}
	}
}

func TestSharedFilesAloneNeedNoNewFormat(t *testing.T) {
	p := planOfFiles(t, map[string]string{
		"main.graph.yaml": "name: g\ninclude: [platform.yaml]\ninputs: {o: Order}\nstart: a\nnodes: {a: {http: {url: 'https://example.com/${{ inputs.o.id }}'}, next: end}}\n",
		"platform.yaml":   platform,
	})
	if timeout := time.Duration(p.Main().Nodes[0].Timeout); p.Format != 1 || timeout != 30*time.Second {
		t.Errorf("format %d, timeout %s", p.Format, timeout)
	}
}

func TestASharedToolKeepsItsFolderAndHidesUnusedSecrets(t *testing.T) {
	g := planOfFiles(t, map[string]string{
		"main.graph.yaml":    "name: g\ninclude: [team/platform.yaml]\nstart: a\nnodes: {a: {llm: {model: main/m, prompt: hi, tools: [count]}, next: end}}\n",
		"team/platform.yaml": platform,
	}).Main()
	if g.Tools[0].Dir != "team" || !slices.Equal(g.Secrets, []string{"MODEL_KEY"}) || !slices.Equal(g.HiddenSecrets, []string{"CRM_TOKEN", "MAIL_TOKEN"}) {
		t.Errorf("the tool runs in %q; secrets %v, hidden %v", g.Tools[0].Dir, g.Secrets, g.HiddenSecrets)
	}
}

func TestAComputedModelKeepsEveryProvider(t *testing.T) {
	g := planOfFiles(t, map[string]string{
		"main.graph.yaml": "name: g\ninclude: [platform.yaml]\ninputs: {m: string}\nstart: a\nnodes: {a: {llm: {model: '${{ inputs.m }}', prompt: hi}, next: end}}\n",
		"platform.yaml":   platform,
	}).Main()
	if len(g.Providers) != 1 {
		t.Errorf("the providers are %v", g.Providers)
	}
}

func TestTheRoot(t *testing.T) {
	const private = "private: do-not-show"
	dir := writeTree(t, map[string]string{
		"above.yaml": "{}", "private.yaml": private,
		"repo/.git/config": private, "repo/top.yaml": "{}", "repo/jobs/beside.yaml": "{}", "repo/.github/beside.yaml": "{}",
		"plain/top.yaml": "{}", "plain/jobs/beside.yaml": "{}",
	})
	for link, target := range map[string]string{"out.yaml": "../../private.yaml", "git.yaml": "../.git/config", "up": "../..", "in.yaml": "../top.yaml", "self.yaml": "self.yaml"} {
		if err := os.Symlink(target, filepath.Join(dir, "repo/jobs", link)); err != nil {
			t.Skip("no links here:", err)
		}
	}
	for _, c := range []struct{ here, root, folder, path, want string }{
		{".", "", "repo/jobs", "../top.yaml", ""},
		{".", "", "repo/jobs", "in.yaml", ""},
		{".", "", "repo/.github", "beside.yaml", ""},
		{".", "", "repo/jobs", "../.github/beside.yaml", "hidden"},
		{".", "", "repo/jobs", "git.yaml", "hidden"},
		{".", "", "repo/jobs", "../../above.yaml", "out of the root"},
		{".", "", "repo/jobs", "out.yaml", "out of the root"},
		{".", "", "repo/jobs", "up/private.yaml", "out of the root"},
		{".", "", "repo/jobs", "self.yaml", "cannot be read"},
		{".", ".", "repo/jobs", "../../above.yaml", ""},
		{".", "repo/jobs", "repo/jobs", "../top.yaml", "out of the root"},
		{"plain", "", "plain/jobs", "../top.yaml", ""},
		{"plain", "", "plain/jobs", "../../above.yaml", "out of the root"},
		{"repo", "", "plain/jobs", "beside.yaml", ""},
		{"repo", "", "plain/jobs", "../top.yaml", "out of the root"},
	} {
		t.Chdir(filepath.Join(dir, c.here))
		for _, use := range []string{"include: [%s]", "schemas: {A: {$ref: %s}}", `outputs: {a: "${{ file('%s') }}"}`} {
			text := "name: g\nstart: a\nnodes: {a: {next: end}}\n" + fmt.Sprintf(use, c.path)
			project := compiler.Project{Root: c.root}
			result := project.CompileSource(filepath.Join(dir, c.folder, "g.graph.yaml"), []byte(text))
			got := describe(result.Diagnostics)
			if !strings.Contains(got, c.want) || c.want == "" && got != "" || c.want != "" && len(result.Tree().Others) > 0 {
				t.Errorf("%+v with %s gives\n%s", c, use, got)
			}
		}
	}
}

func TestSharedFilesHaveLimits(t *testing.T) {
	const graph = "name: g\nstart: a\nnodes: {a: {next: end}}\n"
	doubling, deep, wide := "schemas:\n  S0: string\n", map[string]string{}, map[string]string{}
	for i := range 60 {
		doubling += fmt.Sprintf("  S%d: {type: object, properties: {a: S%d, b: S%[2]d}}\n", i+1, i)
		deep[fmt.Sprint(i, ".yaml")] = fmt.Sprintf("include: [%d.yaml]", i+1)
	}
	for i := range 30 { // a thousand million ways lead to the last, which includes the first again
		next := fmt.Sprintf("include: [a%d.yaml, b%[1]d.yaml]", (i+1)%30)
		wide[fmt.Sprint("a", i, ".yaml")], wide[fmt.Sprint("b", i, ".yaml")] = next, next
	}
	deep["main.graph.yaml"], wide["main.graph.yaml"] = graph+"include: [0.yaml]", graph+"include: [a0.yaml]"
	large := strings.Repeat("#", dsl.MaxFileSize+1)
	for want, files := range map[string]map[string]string{
		"expand past the limit":    {"main.graph.yaml": graph + doubling},
		"more than 32 levels deep": deep,
		"includes itself":          wide,
		"`big.yaml` is larger":     {"main.graph.yaml": graph + "include: [big.yaml]", "big.yaml": large},
		"`big.md` is larger":       {"main.graph.yaml": graph + `outputs: {a: "${{ file('big.md') }}"}`, "big.md": large},
		"not a valid schema":       {"main.graph.yaml": graph + "schemas: {A: B, B: A}"},
	} {
		if got := describe(compileFS(t, mapFS(files)).Diagnostics); !strings.Contains(got, want) {
			t.Errorf("want %q, got\n%.600s", want, got)
		}
	}
}

// manyGraphs writes graphs that share one platform file.
func manyGraphs(t testing.TB, count int) (paths []string) {
	files := map[string]string{"platform.yaml": platform, ".git/HEAD": ""}
	for i := range count {
		name := fmt.Sprintf("team%d/g%d.graph.yaml", i%10, i)
		paths, files[name] = append(paths, name), fmt.Sprintf(`name: g%d
include: [../platform.yaml]
state: {order: Order}
start: fetch
nodes:
  fetch: {http: {service: crm, url: /order}, returns: Order, set: {order: "${{ result }}"}, next: send}
  send: {http: {service: mail, url: "/send/${{ state.order.id }}"}, next: end}
`, i)
	}
	t.Chdir(writeTree(t, files))
	return paths
}

func TestAProjectReadsASharedFileOnce(t *testing.T) {
	paths := manyGraphs(t, 20)
	var project compiler.Project
	planOf := func(project *compiler.Project, path string) []byte {
		result, err := project.CompileFile(path)
		if err != nil || len(result.Diagnostics) > 0 {
			t.Errorf("%s: %v %+v", path, err, result)
			return nil
		}
		p, _ := result.Plan()
		return p.JSON()
	}
	var alone [][]byte
	for _, path := range paths {
		alone = append(alone, planOf(new(compiler.Project), path))
	}
	planOf(&project, paths[0])
	if err := os.Remove("platform.yaml"); err != nil {
		t.Fatal(err)
	}
	var all sync.WaitGroup
	for i, path := range paths {
		all.Go(func() {
			if !bytes.Equal(planOf(&project, path), alone[i]) {
				t.Errorf("%s has another plan in a project", path)
			}
		})
	}
	all.Wait()
}

func BenchmarkGraphsThatShareAFile(b *testing.B) {
	for _, count := range []int{50, 500, 5000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			paths := manyGraphs(b, count)
			for b.Loop() {
				var project compiler.Project
				for _, path := range paths {
					if result, err := project.CompileFile(path); err != nil || len(result.Diagnostics) > 0 {
						b.Fatal(err, result)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/graph")
		})
	}
}

func TestSkippingWarningsKeepsEveryErrorAndThePlan(t *testing.T) {
	errorsOf := func(result *compiler.Result) string {
		return describe(slices.DeleteFunc(result.Diagnostics, func(d diag.Diagnostic) bool { return d.Severity != diag.Error }))
	}
	archives(t, func(_ string, files fstest.MapFS, graphs []string) {
		dir := t.TempDir()
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}
		for _, name := range graphs {
			path, quick := filepath.Join(dir, name), compiler.Project{SkipWarnings: true}
			whole, skipped := compiler.CompileSource(path, files[name].Data), quick.CompileSource(path, files[name].Data)
			if want, got := errorsOf(whole), errorsOf(skipped); want != got {
				t.Errorf("%s: want\n%sgot\n%s", name, want, got)
			} else if p, err := whole.Plan(); err == nil {
				if q, _ := skipped.Plan(); p.Hash() != q.Hash() {
					t.Errorf("%s has another plan", name)
				}
			}
		}
	})
}
