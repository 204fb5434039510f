package compiler_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl/diag"
)

// breakers names the nodes and tools that break a rule. Any other error fails the test.
func breakers(t *testing.T, result *compiler.Result) string {
	t.Helper()
	var names []string
	for _, d := range result.Diagnostics {
		if source := result.Source(d.File); d.Code == "rule" {
			names = append(names, source.Text[source.Offset(d.Line, d.Column):source.Offset(d.EndLine, d.EndColumn)])
		} else if d.Severity == diag.Error {
			t.Fatal(describe(result.Diagnostics))
		}
	}
	if _, err := result.Plan(); (err != nil) != (names != nil) {
		t.Errorf("%v break a rule, and the plan's error is %v", names, err)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

const everyKind = `name: shop
inputs: {method: string, text: string}
defaults: {timeout: 30s, retry: {max_attempts: 3}}
services: {crm: {base_url: "http://crm.test"}}
providers: {local: {base_url: "http://model.test/v1"}}
tools:
  always: {approve: true, tags: [money], exec: {command: [pay]}}
  sometimes: {parameters: {type: object, properties: {n: number}, required: [n]}, approve: args.n > 1, tags: [money], timeout: 1500ms, exec: {command: [pay]}}
  spare: {tags: [money], exec: {command: [pay]}}
  python: {tags: [local], mcp: {command: [server]}}
start: get
nodes:
  get: {http: {service: crm, url: /a}, tier: core, next: post, fallback: fail}
  post: {http: {url: "http://a.test", json: {}, headers: {Key: "${{ node.key }}"}}, next: put, fallback: end}
  put: {http: {url: "http://a.test", method: put}, retry: false, timeout: 0, next: some}
  some: {http: {url: "http://a.test", method: "${{ inputs.method }}"}, next: ask}
  ask: {llm: {model: local/m, prompt: Hi, tools: [always, sometimes]}, next: function}
  function: {mcp: {server: python, tool: f}, next: sub}
  sub: {graph: {file: sub.graph.yaml}, next: idle}
  idle: {next: end}
`

const subgraph = "name: sub\nstart: inner\nnodes: {inner: {exec: {command: [x]}, tags: [local], next: end}}\n"

func TestSelectorsAndRequire(t *testing.T) {
	for _, c := range []struct{ selector, require, want string }{
		{"[get, money]", "false", "always get sometimes"},
		{"[local]", "false", "function inner"},
		{"[python]", "false", "function"},
		{`'"local" in node.tags'`, "false", "function inner"},
		{`node.graph == "sub"`, "false", "inner"},
		{"node.action == nil", "false", "idle"},
		{`node.action == "exec"`, `node.name == "inner"`, "always sometimes"},
		{`node.service == "crm"`, `node.tier != "core"`, "get"},
		{`node.method == "GET"`, "false", "get some"},
		{`node.method not in ["GET", "POST", nil]`, "false", "put some"},
		{`node.method == "POST" and node.attempts > 1`, "node.idempotent", "some"},
		{`node.method == "POST" and node.attempts > 3`, "false", ""},
		{`not (node.method == "PUT" or node.attempts == 3) and node.action == "http"`, "false", ""},
		{`node.action == "http"`, `node.method != "DELETE"`, "some"},
		{`node.action == "http"`, `node.method == "PUT" or node.attempts == 3`, ""},
		{`node.action == "http"`, "node.has_fallback", "get put some"},
		{`get(node, "method") == "PUT" and node.action == "http"`, "false", "put some"},
		{"true", "node.timeout <= 60", "always inner put sub"},
		{"node.timeout == 1.5 or node.timeout == 0", "false", "idle sometimes"},
		{"[money]", "node.approve", "sometimes"},
		{"node.approve", "false", "always sometimes"},
		{"1 < node.attempts < 4", `node.action == "http"`, "ask function"},
	} {
		rule := fmt.Sprintf("rules:\n  - name: r\n    for: %s\n    require: %s\n", c.selector, c.require)
		result := compileFS(t, mapFS(map[string]string{"main.graph.yaml": everyKind + rule, "sub.graph.yaml": subgraph}))
		if got := breakers(t, result); got != c.want {
			t.Errorf("for %s, require %s: %q break it, want %q", c.selector, c.require, got, c.want)
		}
	}
}

func TestAttemptsCountTheRetriesAroundANode(t *testing.T) {
	const (
		retried = "a: {graph: {file: mid.graph.yaml}, retry: {max_attempts: 3, errors: [subgraph]}, next: end}"
		twice   = "a: {graph: {file: mid.graph.yaml}, retry: {max_attempts: 3, errors: [subgraph]}, next: b}, b: {graph: {file: mid.graph.yaml}, next: end}"
	)
	for _, c := range []struct{ nodes, rule, want string }{
		{retried, `for: node.method == "POST" and node.attempts > 1, require: node.idempotent`, "post"},
		{retried, "for: [post], require: node.attempts == 6", ""},
		{retried, "for: [keyed], require: node.idempotent", ""},
		{strings.Replace(retried, "next:", "expect: len(result) > 0, next:", 1), "for: [keyed], require: node.idempotent", "keyed"},
		{strings.Replace(retried, "next:", "returns: object, next:", 1), "for: [keyed], require: node.idempotent", "keyed"},
		{twice, "for: [post], require: node.attempts == 6", "post"},
		{twice, "for: [post], require: node.attempts == 2", "post"},
		{twice, "for: [post], require: node.attempts == 2 or node.attempts == 6", ""},
		{twice, `for: node.action == "http" and node.attempts > 2, require: false`, "post"},
	} {
		result := compileFS(t, mapFS(map[string]string{
			"main.graph.yaml": "name: main\nrules: [{name: r, " + c.rule + "}]\nstart: a\nnodes: {" + c.nodes + "}",
			"mid.graph.yaml":  "{name: mid, start: m, nodes: {m: {graph: {file: sub.graph.yaml}, retry: {max_attempts: 2, errors: [subgraph]}, next: end}}}",
			"sub.graph.yaml":  "{name: sub, start: post, nodes: {post: {http: {url: 'http://a.test', json: {}}, next: keyed}, keyed: {exec: {command: [x, '${{ node.key }}']}, next: end}}}",
		}))
		if got := breakers(t, result); got != c.want {
			t.Errorf("{%s} with %s: %q break it, want %q", c.rule, c.nodes, got, c.want)
		}
	}
}

// The property test in runtime/internal/readproof has the other ways, and all the shapes of a graph.
func TestNeverReads(t *testing.T) {
	const top = `name: g
rules: [{name: r, for: [run], never_reads: [web]}]
inputs: {go: boolean, text: string}
state: {k: {type: string, default: ""}, j: {type: string, default: ""}}
x-web: &web {tags: [web], http: {url: "http://a.test", read: text}, set: {k: "${{ result }}"}}
x-run: &run {exec: {command: [x, "${{ state.j }}"]}, next: end}
`
	via := func(node string) string {
		return "start: a\nnodes: {a: {<<: *web, next: b}, b: {" + node + ", next: run}, run: *run}\n"
	}
	for text, reaches := range map[string]bool{
		via(`interrupt: {data: "${{ state.k }}"}, returns: string, set: {j: "${{ result }}"}`):                 true,
		via(`interrupt: {message: Well?}, returns: string, set: {j: "${{ result }}"}`):                         false,
		via(`exec: {command: [cat], stdin: "${{ state.k }}"}, set: {j: "${{ result }}"}`):                      true,
		via(`http: {url: "http://b.test/${{ state.k }}", read: text}, set: {j: "${{ result }}"}`):              false,
		via(`http: {url: "http://b.test/${{ state.k }}"}, set: {j: "${{ meta.url }}"}`):                        true,
		via(`http: {url: "http://b.test/${{ state.k }}"}, set: {j: "${{ string(meta.status) }}"}`):             false,
		via(`if: state.k == "yes", set: {j: fixed}`):                                                           false,
		via(`set: {j: "${{ state.k ?? 'none' }}"}`):                                                            true,
		via(`set: {j: "${{ let x = state.k; inputs.go ? x : '' }}"}`):                                          true,
		via(`set: {j: "${{ state[inputs.text] }}"}`):                                                           true,
		"start: a\nnodes: {a: {tags: [web], set: {j: '${{ inputs.text }}'}, next: run}, run: *run}\n":          true,
		"start: [a, run]\nnodes: {a: {<<: *web, set: {j: '${{ result }}'}, next: end}, run: *run}\n":           false,
		"start: run\nnodes: {run: {<<: *run, next: a}, a: {<<: *web, set: {j: '${{ result }}'}, next: end}}\n": false,
		`tools: {py: {mcp: {command: [server, "${{ state.k }}"]}}}
start: a
nodes: {a: {<<: *web, next: run}, run: {mcp: {server: py, tool: f}, next: end}}`: true,
		`providers: {p: {base_url: "http://m.test", headers: {X: "${{ state.k }}"}}}
start: a
nodes: {a: {<<: *web, next: run}, run: {llm: {model: "${{ inputs.text }}", prompt: Hi}, next: end}}`: true,
		`providers: {p: {base_url: "http://m.test"}}
tools: {web: {http: {url: "http://a.test"}}, run: {call: {func: f}}}
start: a
nodes: {a: {llm: {model: p/m, prompt: Hi, tools: [web, run]}, next: end}}`: true,
		`providers: {p: {base_url: "http://m.test"}}
tools: {web: {http: {url: "http://a.test"}}, run: {exec: {command: [date]}}}
start: a
nodes: {a: {llm: {model: p/m, prompt: Hi, tools: [web, run]}, next: end}}`: false,
		// The merge sees the write of a branch that has turned away before clearing it.
		`start: [a, b]
nodes:
  a: {<<: *web, set: {j: "${{ result }}"}, next: [{when: inputs.go, to: clear}, {else: end}]}
  clear: {set: {j: ""}, next: run}
  b: {next: run}
  run: *run`: true,
	} {
		if got := breakers(t, compileFS(t, mapFS(map[string]string{"main.graph.yaml": top + text}))); (got == "run") != reaches {
			t.Errorf("%q break the rule in\n%s", got, text)
		}
	}
}

func refuseAll(name string) string {
	return "rules: [{name: " + name + ", for: true, require: false}]\n"
}

func TestWhichRulesHold(t *testing.T) {
	const parent = "name: main\nstart: outer\nnodes: {outer: {graph: {file: ../lib/sub.graph.yaml}, next: end}}\n"
	for place, want := range map[string]string{
		"graphc.rules.yaml": "inner outer", "app/graphc.rules.yaml": "inner outer", "app/main.graph.yaml": "inner outer",
		"lib/graphc.rules.yaml": "inner", "lib/sub.graph.yaml": "inner", "app/below/graphc.rules.yaml": "",
	} {
		files := map[string]string{"app/main.graph.yaml": parent, "lib/sub.graph.yaml": subgraph}
		files[place] += refuseAll("r")
		embedded, err := compiler.CompileFS(mapFS(files), "app/main.graph.yaml")
		if err != nil {
			t.Fatal(err)
		}
		project := compiler.Project{Root: writeTree(t, files), SkipWarnings: true}
		onDisk, err := project.CompileFile(filepath.Join(project.Root, "app/main.graph.yaml"))
		if err != nil {
			t.Fatal(err)
		}
		if a, b := breakers(t, embedded), breakers(t, onDisk); a != want || b != want {
			t.Errorf("a rule in %s is broken by %q and %q, want %q", place, a, b, want)
		}
	}
}

func TestARulesFileThatCannotBeUsedLetsNoGraphPass(t *testing.T) {
	write := func(name, text string) func(string) error {
		return func(dir string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) }
	}
	link := func(target string) func(string) error {
		return func(dir string) error { return os.Symlink(target, filepath.Join(dir, "graphc.rules.yaml")) }
	}
	for want, prepare := range map[string]func(dir string) error{
		"is empty":                    write("graphc.rules.yaml", "# later\n"),
		"must be a mapping":           write("graphc.rules.yaml", "- name: r\n"),
		"no key `rule`":               write("graphc.rules.yaml", "rule: []\n"),
		"error\\[syntax":              write("graphc.rules.yaml", "rules: [\n"),
		"binary":                      write("graphc.rules.yaml", "\x00"),
		"`graphc.rules.yml` are not":  write("graphc.rules.yml", ""),
		"`.graphc-rules.yaml` are no": write(".graphc-rules.yaml", ""),
		"`graphc.rules.yaml.txt` are": write("graphc.rules.yaml.txt", ""),
		"is not a file":               func(dir string) error { return os.Mkdir(filepath.Join(dir, "graphc.rules.yaml"), 0o700) },
		"cannot be read":              link("gone.yaml"),
		"outside the root":            link("../outside.yaml"),
		"link to a hidden":            link(".env"),
	} {
		top := writeTree(t, map[string]string{"outside.yaml": "SECRET", "root/.env": "SECRET", "root/a/sub.graph.yaml": subgraph})
		project := compiler.Project{Root: filepath.Join(top, "root")}
		if err := prepare(project.Root); err != nil {
			t.Skip(err) // links need a privilege on Windows
		}
		result, err := project.CompileFile(filepath.Join(project.Root, "a/sub.graph.yaml"))
		if err != nil {
			t.Fatal(err)
		}
		got := describe(result.Diagnostics)
		if _, err := result.Plan(); err == nil || len(result.Diagnostics) != 1 || !regexp.MustCompile(want).MatchString(got) || strings.Contains(got, "SECRET") {
			t.Errorf("want one error with %q, got\n%s", want, got)
		} else if result.Source(result.Diagnostics[0].File) == nil {
			t.Errorf("%s has no source", got)
		}
	}
}

func TestOtherFilesAreNotTakenForRules(t *testing.T) {
	files := map[string]string{"main.graph.yaml": subgraph}
	for _, name := range []string{"graphc.rules.yaml.bak", "graphc.rules.yaml~", "._graphc.rules.yaml", "graphc.rules.md", "rules.yaml", "rules.graph.yaml", "grafana.rules.yaml"} {
		files[name] = refuseAll("r")
	}
	if found := compileFS(t, mapFS(files)).Diagnostics; len(found) > 0 {
		t.Error(describe(found))
	}
	files["grpahc.rules.yaml"] = refuseAll("r")
	if found := compileFS(t, mapFS(files)).Diagnostics; len(found) != 1 || found[0].Severity != diag.Warning {
		t.Error("a slip in the name gives", describe(found))
	}
}

func TestRulesChangeNoPlanAndAreListedByMeaning(t *testing.T) {
	compileWith := func(rules string) *compiler.Result {
		project := compiler.Project{SkipRules: true, FS: mapFS(map[string]string{"main.graph.yaml": everyKind + rules, "sub.graph.yaml": subgraph})}
		result, err := project.CompileFile("main.graph.yaml")
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	ruled := compileWith(`rules: [{name: r, for: [local], require: node.attempts==9, never_reads: [get, put]}]`)
	with, err := ruled.Plan()
	if without, _ := compileWith("").Plan(); err != nil || !reflect.DeepEqual(with, without) {
		t.Errorf("rules change the plan: %v", err)
	}
	got := ruled.Rules()
	if len(got) != 1 || !slices.Equal(got[0].For, []string{"function", "sub/inner"}) || !slices.Equal(got[0].NeverReads, []string{"get", "put"}) {
		t.Fatalf("the rules are %+v", got)
	}
	if same := compileWith(`rules: [{never_reads: [put, get], require: (node.attempts == 9), for: [python, inner], name: r}]`).Rules(); !slices.Equal(got[0].Demands, same[0].Demands) || !slices.Equal(got[0].For, same[0].For) {
		t.Errorf("%+v differs from %+v", same, got)
	}
	if other := compileWith(`rules: [{name: r, for: [local], require: node.attempts==9, never_reads: [get]}]`).Rules(); slices.Equal(other[0].Demands, got[0].Demands) {
		t.Error("a weaker rule demands the same")
	}
}

// BenchmarkNeverReads has a key for each node, one handler for all, and a value that goes all the way.
func BenchmarkNeverReads(b *testing.B) {
	for _, size := range []int{2500, 10_000} {
		var text, nodes strings.Builder
		text.WriteString("name: g\nstart: n1\nstate:\n  k0: {type: string, default: ''}\n")
		for i := 1; i <= size; i++ {
			fmt.Fprintf(&text, "  k%d: {type: string, default: ''}\n", i)
			fmt.Fprintf(&nodes, "  n%d: {exec: {command: [x, '${{ state.k%d }}']}, set: {k%[1]d: '${{ result }}'}, next: n%[3]d, fallback: last}\n", i, i-1, i+1)
		}
		fmt.Fprintf(&text, "nodes:\n%s  n%d: {next: end}\n  last: {exec: {command: [x, '${{ error.code }}']}, next: end}\nrules:\n", &nodes, size+1)
		for i := range 20 {
			fmt.Fprintf(&text, "  - {name: r%d, for: node.name == 'last', never_reads: [n%d]}\n", i, i+1)
		}
		for _, skip := range []bool{true, false} {
			b.Run(fmt.Sprintf("nodes=%d/skipped=%t", size, skip), func(b *testing.B) {
				for b.Loop() {
					project := compiler.Project{SkipWarnings: true, SkipRules: skip}
					if found := project.CompileSource("main.graph.yaml", []byte(text.String())).Diagnostics; len(found) > 0 {
						b.Fatal(describe(found[:1]))
					}
				}
			})
		}
	}
}
