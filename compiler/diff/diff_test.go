package diff

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
)

// compile takes a graph, which other files may follow as in a txtar archive.
func compile(text string) *compiler.Result {
	archive := txtar.Parse([]byte(text))
	files := fstest.MapFS{}
	for _, f := range archive.Files {
		files[f.Name] = &fstest.MapFile{Data: f.Data}
	}
	project := &compiler.Project{FS: files, SkipWarnings: true, SkipRules: true}
	return project.CompileSource("main.graph.yaml", archive.Comment)
}

func planOf(t testing.TB, text string) *plan.Plan {
	t.Helper()
	p, err := compile(text).Plan()
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	return p
}

// An example is a text in which «old¦new» marks what differs, and the changes that it must give.
type example struct {
	name, text string
	want       []string
}

func (e example) sides() (string, string) {
	var before, after strings.Builder
	for _, part := range strings.FieldsFunc(e.text, func(r rune) bool { return r == '«' || r == '»' }) {
		old, now, differs := strings.Cut(part, "¦")
		if !differs {
			now = old
		}
		before.WriteString(old)
		after.WriteString(now)
	}
	return before.String(), after.String()
}

func lines(changes []Change, kinds ...Kind) (all []string) {
	for _, c := range changes {
		line := c.Message
		if c.Old+c.New != "" {
			line += ": " + c.Old + " → " + c.New
		}
		if c.Path != nil {
			line += " (" + strings.Join(c.Path, "; ") + ")"
		}
		if kinds == nil || slices.Contains(kinds, c.Kind) {
			all = append(all, line)
		}
	}
	return all
}

// try compares the changes of some kinds, or of all.
func try(t *testing.T, examples []example, kinds ...Kind) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			before, after := e.sides()
			if before == after {
				t.Fatal("the example has no difference")
			}
			old, now := compile(before), compile(after)
			changes, err := Graphs(old, now)
			if err != nil {
				t.Fatal(err)
			}
			if difference := cmp.Diff(e.want, lines(changes, kinds...)); difference != "" {
				t.Errorf("-want +got:\n%s", difference)
			}
			for text, result := range map[string]*compiler.Result{before: old, after: now} {
				if p, _ := result.Plan(); p.Hash() != planOf(t, text).Hash() {
					t.Error("a plan was modified")
				}
			}
		})
	}
}

// graph starts at the node `a`.
func graph(top string, nodes ...string) string {
	return "name: g\n" + top + "\nstart: a\nnodes:\n  " + strings.Join(nodes, "\n  ") + "\n"
}

func one(top, keys string) string { return graph(top, "a: {"+keys+", next: end}") }

func want(lines ...string) []string { return lines }

const (
	model   = "providers: {p: {base_url: 'https://m.example'}}\n"
	numbers = "inputs: {n: number, s: string}\n"
	child   = "{name: child, start: x, nodes: {x: {call: {func: f}, next: end}}}\n"
	runs    = "{name: child, start: x, nodes: {x: {exec: {command: [./run]}, next: end}}}\n"
)

func TestWhatIsNoChange(t *testing.T) {
	try(t, []example{
		{"expressions", one(numbers, `if: «'inputs.n>1 and inputs.s == "a"'¦"(inputs.n > 1) && inputs['s']=='a'"», wait: 1s`), nil},
		{"templates", one(numbers, `call: {func: f, with: {v: "a ${{«inputs.n+1¦  inputs.n + 1 »}}"}}`), nil},
		{"durations", one("", "wait: «60s¦1m»"), nil},
		{"dates", one("", "wait: «2027-01-31T01:00:00+01:00¦2027-01-31»"), nil},
		{"defaults of a request", one("", "http: {url: 'https://a.example'«¦, method: get, redirects: true, headers: {}, ok: []»}«¦, timeout: 15m, retry: false, fallback: fail»"), nil},
		{"a body makes a POST", one("", "http: {url: 'https://a.example', json: 1«¦, method: POST»}"), nil},
		{"headers", one("", "http: {url: 'https://a.example', headers: {«X-Team¦x-team»: a}, ok: [«404, 410¦410, 404»]}"), nil},
		{"defaults of a model", one(model, "llm: {model: p/m, prompt: hi«¦, max_turns: 10, stream: false, last_turn: fail»}«¦, retry: true»"), nil},
		{"api_key", one("secrets: [K]\nproviders: {p: {base_url: 'https://m.example', «api_key: '${{ secrets.K }}'¦auth: {bearer: '${{ secrets.K }}'}»}}", "llm: {model: p/m, prompt: hi}"), nil},
		{"schemas", one("inputs: {v: {type: «object¦[object]», required: [«a, b¦b, a»], properties: {«a: string, b: {enum: [1, 2]}¦b: {enum: [2, 1]}, a: {type: string}»}}}", "wait: 1s"), nil},
		{"among", graph(numbers, "a: {next: {choose: inputs.s, among: [«b, c¦c, b»]}}", "b: {next: end}", "c: {next: end}"), nil},
		{"a service moves to a shared file in another folder",
			one("«secrets: [K]\nservices: {s: {base_url: 'https://a.example', auth: {bearer: '${{ secrets.K }}'}}}¦include: [lib/s.yaml]»", "http: {service: s, url: /a}") +
				"-- lib/s.yaml --\nsecrets: [OTHER, K]\nservices: {s: {base_url: 'https://a.example', auth: {bearer: '${{ secrets.K }}'}}, unused: {base_url: 'https://b.example'}}", nil},
		{"a tool moves, and keeps its folder",
			one(model+"«tools: {t: {description: d, exec: {command: [run], dir: bin}}}¦include: [lib/s.yaml]»", "llm: {model: p/m, prompt: hi, tools: [t]}") +
				"-- lib/s.yaml --\ntools: {t: {description: d, exec: {command: [run], dir: ../bin}}}", nil},
		{"a prompt moves to a file", one(model+numbers, `llm: {model: p/m, prompt: "«Dear ${{ inputs.s }},\n¦${{ file('p.md') }}»"}`) + "-- p.md --\nDear ${{inputs.s}},\n", nil},
		{"a prompt moves to a trimmed file", one(model+numbers, `llm: {model: p/m, prompt: "«Dear ${{ upper(inputs.s) }},¦${{ trim(file('p.md')) }}»"}`) + "-- p.md --\nDear ${{ upper(inputs.s) }},\n", nil},
		{"a subgraph moves", one("", "graph: {file: «c.yaml¦lib/d.yaml»}") + "-- c.yaml --\n" + child + "-- lib/d.yaml --\n" + child, nil},
		{"subgraphs get other indexes", graph("", "«a: {graph: {file: c.yaml}, next: b}¦b: {graph: {file: d.yaml}, next: end}»", "«b: {graph: {file: d.yaml}, next: end}¦a: {graph: {file: c.yaml}, next: b}»") +
			"-- c.yaml --\n" + child + "-- d.yaml --\n" + runs, nil},
		{"one subgraph becomes two copies", graph("", "a: {graph: {file: c.yaml}, next: b}", "b: {graph: {file: «c¦d».yaml}, next: end}") + "-- c.yaml --\n" + child + "-- d.yaml --\n" + child, nil},
		{"parallel sums swap", swapped("sum", "1", "[b, c]"), nil},
		{"writers that exclude each other swap", swapped("append", "[1]", "[{when: inputs.n > 1, to: b}, {else: c}]"), nil},
	})
}

func swapped(reducer, value, edge string) string {
	return graph(numbers+"state: {k: {reducer: "+reducer+"}}", "a: {next: "+edge+"}", "«b¦c»: {set: {k: "+value+"}, next: end}", "«c¦b»: {set: {k: "+value+"}, next: end}")
}

func TestEdits(t *testing.T) {
	try(t, []example{
		{"parallel appends swap", swapped("append", "[1]", "[b, c]"), want("`c` now comes before `b` in the order of writes to `k`")},
		{"parallel failures swap", graph("", "a: {next: [b, c]}", "«b¦c»: {call: {func: f}, next: end, fallback: h}", "«c¦b»: {call: {func: f}, next: end, fallback: h}", "h: {fail: '${{ error.node }}'}"),
			want("`c` now comes before `b` in the failures of which `h` gets the first as `error`")},
		{"routes swap", graph(numbers, "a: {next: [«{when: inputs.n > 1, to: b}, {when: inputs.n > 2, to: end}¦{when: inputs.n > 2, to: end}, {when: inputs.n > 1, to: b}», {else: b}]}", "b: {next: end}"),
			want("node `a`: `next` changed: when inputs.n > 1: b\nwhen inputs.n > 2: end\nelse: b → when inputs.n > 2: end\nwhen inputs.n > 1: b\nelse: b")},
		{"a number becomes text", one("", "call: {func: f, with: {v: «1¦'1'»}}"), want("node `a`: `call.with.v` changed: 1 → \"1\"")},
		{"a default is no template", one("inputs: {v: {default: {text: '«a¦b»'}}}", "wait: 1s"), want("input `v`: `default.text` changed: a → b")},
		{"defaults", graph("defaults: {timeout: «30s¦1m»}", "a: {call: {func: f}, next: b}", "b: {call: {func: g}, next: end}"), want("nodes `a` and `b`: `timeout` changed: 30s → 1m")},
		{"a program moves with its subgraph", one("", "graph: {file: «c.yaml¦lib/c.yaml»}") + "-- c.yaml --\n" + runs + "-- lib/c.yaml --\n" + runs, want("node `a/x`: `exec.dir` added:  → lib")},
		{"an unused secret is hidden from programs", one("include: [s.yaml]", "exec: {command: [run]}") + "-- s.yaml --\nsecrets: [A«¦, B»]",
			want("programs no longer inherit `B`, which a shared file declares as a secret")},
		{"a subgraph that is used twice", graph("", "a: {graph: {file: c.yaml}, next: b}", "b: {graph: {file: c.yaml}, next: end}") + "-- c.yaml --\n" + one("", "wait: «1s¦2s»"),
			want("node `a/a`: `wait` changed: 1s → 2s", "the changes in `a` are in `b` too, as the subgraph is the same")},
		{"the subgraph of a tool", one(model+"tools: {t: {description: d, graph: {file: c.yaml}}}", "llm: {model: p/m, prompt: hi, tools: [t]}") + "-- c.yaml --\n" + one("", "wait: «1s¦2s»"),
			want("node `a/t/a`: `wait` changed: 1s → 2s")},
		{"a trimmed file", one(model+numbers, `llm: {model: p/m, prompt: "${{ trim(file('p.md')) }}"}`) + "-- p.md --\n«Dear¦Hello» ${{ inputs.s }}\n",
			want("node `a`: `llm.prompt.trim()` changed: Dear ${{ inputs.s }} → Hello ${{ inputs.s }}")},
		{"the order in which a model answers", one(model, "llm: {model: p/m, prompt: hi}, returns: {type: object, properties: {«why: string, yes: boolean¦yes: boolean, why: string»}}"),
			want("node `a`: `returns.properties (order)` changed: [why, yes] → [yes, why]")},
		{"a model's new field", one(model, "llm: {model: p/m, prompt: hi}, returns: {type: object, properties: {why: string, «¦how: string, »yes: boolean}}"),
			want("node `a`: `returns.properties.how` added:  → {type: string}")},
		{"a rename", graph("", "a: {next: «ask¦confirm»}", "«ask¦confirm»: {interrupt: {message: m}, next: pay}", "pay: {call: {func: f}, next: end}"), want("node `ask` renamed to `confirm`")},
	})
}

func TestCredentialsAreNotShown(t *testing.T) {
	const token = "4f9c2b7e81d05a63"
	for _, text := range []string{
		one("", "http: {url: 'https://a.example', headers: {Authorization: 'Bearer «"+token+"¦x»'}}"),
		one("", "http: {url: 'https://a.example?api_key=«"+token+"¦x»'}"),
		one("", "http: {url: 'https://ada:«"+token+"¦x»@a.example'}"),
		one("", "exec: {command: [run«, --token, "+token+"¦»]}"),
		one("«inputs: {api_key: {type: string, default: "+token+"}}¦»", "wait: 1s"),
		one("env: {API_KEY: {type: string, default: «"+token+"¦x»}}", "wait: 1s"),
		one("«providers: {p: {base_url: 'https://m.example', api_key: "+token+"}}¦»", "wait: 1s"),
		one("", "call: {func: f, with: {note: '${{ \"«ghp_"+token+token+"¦x»\" }}'}}"),
	} {
		before, after := example{text: text}.sides()
		old, now := planOf(t, before), planOf(t, after)
		if told := strings.Join(lines(append(Plans(old, now), Plans(now, old)...)), "\n"); strings.Contains(told, token) || !strings.Contains(told, "***") {
			t.Errorf("%s\ngives:\n%s", text, told)
		}
	}
}

func TestBreaks(t *testing.T) {
	idle := func(top string) string { return one(top, "wait: 1s") }
	thread := func(id, keys, schema string) string {
		return idle(numbers + "thread: {id: '" + id + "', keys: [" + keys + "]}\nstate: {j: string, k: {" + schema + "}}")
	}
	try(t, []example{
		{"name", "name: «old¦new»\nstart: a\nnodes: {a: {next: end}}", want("the graph is now named `new`: calls, stored runs and threads know it as `old`")},
		{"inputs", idle("inputs: {«gone: string¦fresh: string, optional: {default: 1}», kept: {type: string«, default: a¦»}, eased: {type: «integer¦number, default: 1»}}"),
			want("the input `fresh` is now required", "the input `gone` is removed: a run that is given it is refused", "the input `kept` is now required")},
		{"a narrower input", idle("inputs: {v: {enum: [a«, b¦»]}}"), want("the input `v` takes fewer values: it can no longer be `\"b\"`")},
		{"outputs", idle(numbers + "outputs: {«gone¦fresh»: 1, v: '${{ inputs.«n¦s» }}', w: {«id¦key»: 1}, x: '${{ inputs.n > 1 ? 1 : «2¦nil» }}', y: '«a¦b ${{ inputs.n }}»', z: «1¦2»}"),
			want("the output `gone` is removed", "the output `v` has another type: it was `number`, and is now `string`", "the output `w` has another type: `id` is removed", "the output `x` has another type: it can now be nil")},
		{"state as outputs", idle("state: {«gone: string, ¦»k: {type: array, items: «integer¦number»}, finer: «number¦integer»}"),
			want("the output `gone` is removed", "the output `k` has another type: `[]` was `integer`, and is now `number`")},
		{"an output's enum", idle("state: {grows: {enum: [a, b«¦, c»]}, shrinks: {enum: [a«, b¦»]}, opens: {type: array, items: {type: string«, enum: [a]¦»}}}"),
			want("the output `grows` has another type: it can now be `\"c\"`", "the output `opens` has another type: `[]` can now be any string")},
		{"outputs are spelt out", idle("state: {k: {type: string, default: a}}«¦\noutputs: {k: '${{ state.k }}'}»"), nil},
		{"a new subgraph's needs", one("", "«wait: 1s¦graph: {file: c.yaml}»") + "-- c.yaml --\n" + idle("secrets: [K]\nenv: {URL: string, MODE: {default: a}}"),
			want("the secret `K` is now required", "the setting `URL` is now required")},
		{"a subgraph's inputs are its parent's business", one("", "graph: {file: c.yaml, inputs: {«a¦b»: 1}}") + "-- c.yaml --\n" + idle("inputs: {«a¦b»: number}"), nil},
		{"a question", one("", "graph: {file: c.yaml}") + "-- c.yaml --\n" + one("", "interrupt: {message: m}, returns: {type: object«¦, required: [why]»}"),
			want("the question `a/a` takes fewer answers: `why` is now required")},
		{"a thread's id", thread("${{ inputs.«s¦n» }}", "k", "type: string"), want("the thread has another `id`: runs may not find the threads that are stored")},
		{"a thread's keys", thread("t", "«j, ¦»k", "reducer: append, keep: «9¦3», items: «any¦string»"),
			want("the thread no longer carries `j`", "the values of `k` that threads hold may be refused: `[]` must now be of type `string`", "threads lose all but the last 3 items of `k`")},
		{"a thread's new key", thread("t", "«¦j, »k", "type: string"), nil},
		{"no more thread", idle("state: {k: string}«\nthread: {id: t, keys: [k]}¦»"), want("the graph no longer has a thread: each run starts afresh")},
	}, Breaking)
}

func TestGuarantees(t *testing.T) {
	const ask, pay = "ask: {interrupt: {message: m}, next: ", "pay: {call: {func: pay}, next: end}"
	bypass := func(usual, short string) string {
		return "a: {next: «" + usual + "¦[{when: inputs.n < 100, to: " + short + "}, {else: " + usual + "}]»}"
	}
	tool := func(approve string) string {
		return one(model+"tools: {t: {description: d, parameters: {type: object, properties: {n: number}}, call: {func: f}"+approve+"}}", "llm: {model: p/m, prompt: hi, tools: [t]}")
	}
	try(t, []example{
		{"one message for many pairs", graph(numbers, bypass("check", "join"), "check: {call: {func: check}, next: ask}", ask+"join}", "join: {next: log}", "log: {call: {func: log}, next: pay}", pay),
			want("`log` and `pay` can now run without `ask` or `check` (`a` takes `inputs.n < 100` to `join`; `join` goes to `log`)")},
		{"a new dead letter", graph("", "a: {call: {func: f}, next: pay«¦, fallback: dead_letter»}", pay), want("`pay` can now run without `a` (`a` fails, leaves a dead letter, and goes to `pay`)")},
		{"now in parallel", graph("", "a: {next: «ask¦[ask, pay]»}", ask+"«pay¦end»}", pay), want("`pay` can now run without `ask` (`a` goes to `ask` and `pay`)")},
		{"a removed question", graph("", "a: {next: «ask¦pay»}", "«"+ask+"pay}¦»", pay), want("`pay` can now run without `ask` (`ask` is removed)")},
		{"a removed step", graph("", "a: {next: «log¦pay»}", "«log: {call: {func: log}, next: pay}¦»", pay), nil},
		{"a new step", graph("", "a: {next: ask}", ask+"«pay¦log»}", "«¦log: {call: {func: log}, next: pay}»", pay), nil},
		{"no more question", graph("", "a: {«interrupt: {message: m}¦wait: 1s», next: pay}", pay), want("`a` no longer asks a question")},
		{"inside a subgraph", graph("", "a: {graph: {file: c.yaml, inputs: {n: 1, s: a}}, next: pay}", pay) + "-- c.yaml --\n" + graph(numbers, bypass("ask", "end"), ask+"end}"),
			want("`a` can now succeed without `a/ask` (`a` takes `inputs.n < 100` to `end`)")},
		{"no approval", tool("«, approve: true¦»"), want("the tool `t` can now be called without approval")},
		{"less approval", tool(", approve: «true¦args.n > 9»"), want("the tool `t` now needs approval only for some calls")},
		{"more approval", tool(", approve: «args.n > 9¦true»"), nil},
		{"no finally", graph("«finally: unlock¦»", "a: {call: {func: f}, next: «end¦unlock»}", "unlock: {call: {func: unlock}, next: end}"),
			want("`finally` is gone: a run that fails or is stopped no longer goes on to `unlock`")},
		{"finally can pass a node by", graph(numbers+"finally: «unlock¦[{when: inputs.n > 1, to: unlock}, {else: end}]»", "a: {call: {func: f}, next: end}", "unlock: {call: {func: unlock}, next: end}"),
			want("`finally` can now end without `unlock`")},
		{"a secret is no longer hidden", one("include: [s.yaml]", "exec: {command: [run]}") + "-- s.yaml --\nsecrets: [A«, B¦»]", want("programs now inherit `B`, which was hidden from them as a secret")},
	}, Guarantee)
}

func TestRules(t *testing.T) {
	// ruled takes the rules of a rules file, and the tags of three nodes.
	ruled := func(rules, first, ask, pay string) string {
		return graph("", "a: {call: {func: f}, tags: ["+first+"], next: ask}", "ask: {interrupt: {}, tags: ["+ask+"], next: pay}", "pay: {call: {func: pay}, tags: ["+pay+"], next: end}") +
			"-- graphc.rules.yaml --\nrules: [{name: other, for: [none], require: node.attempts == «1¦2»}, " + rules + "]"
	}
	const rule = "{name: R, for: [money], after: [yes]}"
	try(t, []example{
		{"a tag that no rule reads", ruled(rule, "x«¦, y»", "yes", "money"), nil},
		{"gone", ruled("«"+rule+"¦»", "x", "yes", "money"), want("the rule `R` is gone, which guarded `pay`")},
		{"new", ruled("«¦"+rule+"»", "x", "yes", "money"), want("the rule `R` is new, and guards `pay`")},
		{"renamed", ruled("{name: «R¦S», for: [money], after: [yes]}", "x", "yes", "money"), want("rule `R` renamed to `S`")},
		{"another demand", ruled("{name: R, for: [money], after: [«yes¦a»]}", "x", "yes", "money"), want("the rule `R` now demands something else of `pay`: after: [yes] → after: [a]")},
		{"an `or` is added", ruled("{name: R, for: [money], require: node.attempts == 1«¦ or node.approve»}", "x", "yes", "money"),
			want("the rule `R` now demands something else of `pay`: require: node.attempts == 1 → require: node.attempts == 1 or node.approve")},
		{"an `and` is added", ruled("{name: R, for: [money], require: (node.approve or true) and true«¦ and node.attempts < 3»}", "x", "yes", "money"),
			want("the rule `R` now demands more of `pay`: require: (node.approve or true) and true → require: (node.approve or true) and true and node.attempts < 3")},
		{"a demand is added", ruled("{name: R, for: [money], require: true«¦, after: [yes]»}", "x", "yes", "money"),
			want("the rule `R` now demands more of `pay`: require: true → require: true\nafter: [yes]")},
		{"a demand is added, and a tag borrowed", ruled("{name: R, for: [money], after: [yes]«¦, require: true»}", "«x¦yes»", "yes", "money"),
			want("the rule `R` now takes `a` too for its `after`", "the rule `R` now demands more of `pay`: after: [yes] → require: true\nafter: [yes]")},
		{"a dropped tag", ruled(rule, "x", "yes", "«money¦x»"), want("the rule `R` no longer guards `pay`")},
		{"a borrowed tag", ruled(rule, "«x¦yes»", "yes", "money"), want("the rule `R` now takes `a` too for its `after`")},
		{"a source is trusted", ruled("{name: R, for: [money], never_reads: [web]}", "«web¦x»", "web", "money"), want("the rule `R` no longer counts `a` for its `never_reads`")},
		{"a new name escapes the rule", graph("rules: [{name: R, for: [pay, a], require: node.attempts == 1}]", "a: {call: {func: f}, next: «pay¦send»}", "«pay¦send»: {call: {func: pay}, next: end}"),
			want("the rule `R` no longer guards `send`", "node `pay` renamed to `send`")},
		{"a rule moves to a file", one("«rules: [{name: R, for: [a], require: node.attempts == 1}]¦»", "call: {func: f}") + "«¦-- graphc.rules.yaml --\nrules: [{name: R, for: [a], require: node.attempts==1}]»", nil},
	})
}

func TestRulesThatAChangeToTheGraphLoses(t *testing.T) {
	renamed := func(rule string) string {
		return graph("rules: [{name: R, "+rule+"}]", "a: {call: {func: f}, next: «pay¦send»}", "«pay¦send»: {call: {func: «pay¦send»}, next: end}")
	}
	gated := func(test string) string {
		return graph(numbers+"rules: [{name: R, for: [pay], only_if: inputs.n < 5}]«\nfinally: z¦»", "a: {next: [{when: \""+test+"\", to: pay}, {else: end}]}",
			"pay: {call: {func: pay}, next: end}", "«z: {call: {func: f}, next: end}¦»")
	}
	const noFinally = "`finally` is gone: a run that fails or is stopped no longer goes on to `z`"
	try(t, []example{
		{"its only node is renamed and edited", renamed("for: [pay], require: true"), want("the rule `R` now guards nothing: the graph no longer has `pay`")},
		{"one of its nodes is", renamed("for: [a, pay], require: true"), want("the rule `R` has lost `pay`, and does not guard the new `send`")},
		{"its source is", renamed("for: [a], never_reads: [pay]"), want("the rule `R` has lost `pay`, and does not count for its `never_reads` the new `send`")},
		{"broken", gated("inputs.n < «5¦9 and inputs.s != `@x`»"),
			want("the rule `R` held, and is now broken: `pay` can run when `inputs.n < 5` does not hold (`a` takes `inputs.n < 9 and inputs.s != '@x'` to `pay`)", noFinally)},
		{"only the rule has changed", one(numbers+"rules: [{name: R, for: [a], only_if: true«¦ and inputs.n > 0»}]", "wait: 1s"), nil},
		{"broken before", gated("inputs.n < «7¦9»"), want(noFinally)},
	}, Guarantee)
}

func TestFailures(t *testing.T) {
	try(t, []example{
		{"no fallback", one("", "call: {func: f}«, fallback: dead_letter¦»"), want("if `a` fails, that alone can now fail the run")},
		{"a failure is hidden", one("", "call: {func: f}, fallback: «dead_letter¦end»"), want("if `a` fails, the run now ends completed (before: degraded)")},
		{"further down the chain", graph("", "a: {call: {func: f}, next: end, fallback: b}", "b: {call: {func: g}, next: end«, fallback: dead_letter¦»}"),
			want("if `a` fails, and its fallbacks too, the run now ends failed (before: degraded)", "if `b` fails, the run now ends failed (before: degraded)")},
		{"tier", graph("", "a: {call: {func: f}, next: b, fallback: dead_letter«, tier: core¦»}", "b: {next: [{when: len(state.dead_letters) > 0, to: c}, {else: end}]}", "c: {fail: no}"), want("if `a` fails, the gap is no longer of tier `core`")},
		{"a new node", graph("", "a: {next: «end¦b»}", "«¦b: {call: {func: g}, next: end}»"), want("a new single point of failure: if `b` fails, so does the run")},
		{"more attempts", one("", "call: {func: f}«¦, retry: true»"), nil},
	}, Failure)
}
