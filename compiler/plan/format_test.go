package plan

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const smallPlan = `{"format": 1, "graphs": [{"name": "g", "limits": {"max_steps": 0, "concurrency": 1},
	"providers": [{"name": "p", "args": {"base_url": "u"}}],
	"tools": [{"name": "t", "action": {"kind": "call", "args": {"func": "f"}}}],
	"start": {"routes": [{"to": ["a"]}]},
	"nodes": [{"name": "a", "action": {"kind": "wait", "args": {"duration": "1s"}}, "next": {"routes": [{"to": ["end"]}]}}],
	"levels": [{"members": [{"node": "a"}]}], "outputs": null}]}`

func TestAWideNumberNeedsFormat2(t *testing.T) {
	for argument, needs := range map[string]bool{
		`12345678901234567891`: true, `["${{ 12345678901234567000 }}"]`: true, `"${{ 0x8000000000000000 }}"`: true,
		`12345678901234567000`: false, `"${{ '12345678901234567891' }}"`: false, `"${{ 9223372036854775807 }}"`: false,
	} {
		_, err := Parse([]byte(strings.Replace(smallPlan, `"1s"`, argument, 1)))
		if (err != nil) != needs || needs && !strings.Contains(err.Error(), "needs format 2") {
			t.Errorf("%s in format 1 gives %v", argument, err)
		}
	}
}

func TestWhatIsUnknownIsRefused(t *testing.T) {
	if _, err := Parse([]byte(smallPlan)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ from, to, want string }{
		{`"name": "g"`, `"name": "g", "later": {"routes": []}`, `unknown field "later"`},
		{`"name": "a"`, `"name": "a", "quorum": 1`, `unknown field "quorum"`},
		{`"max_steps": 0`, `"max_steps": 0, "max_fuel": 1`, `unknown field "max_fuel"`},
		{`"format": 1`, `"format": 1, "rules": []`, `unknown field "rules"`},
		{`"kind": "wait"`, `"kind": "sleep"`, `node "a": unknown action "sleep"`},
		{`"kind": "call"`, `"kind": "sleep"`, `tool "t": unknown action "sleep"`},
		{`"kind": "call"`, `"kind": "wait"`, `tool "t": unknown action "wait"`},
		{`"kind": "wait"`, `"kind": "provider"`, `node "a": unknown action "provider"`},
		{`"duration": "1s"`, `"duration": "1s", "shout": true`, `node "a": unknown argument "shout" of "wait"`},
		{`"func": "f"`, `"func": "f", "url": null`, `tool "t": unknown argument "url" of "call"`},
		{`"base_url": "u"`, `"base_url": "u", "shout": true`, `provider "p": unknown argument "shout"`},
		{`"func": "f"`, `"with": {}`, `tool "t": it has no "func"`},
		{`"format": 1`, `"format": 0`, "it needs a `format`"},
		{`"format": 1`, `"format": 99, "rules": []`, "newer graphc: it has format 99"},
		{`null}]}`, `null}]} {}`, "not a plan"},
	} {
		if _, err := Parse([]byte(strings.Replace(smallPlan, c.from, c.to, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.to, err, c.want)
		}
	}
}

// This plays a later release, in whose format 2 a graph may have a description.
func TestALaterReleaseWritesTheLowestFormatAndReadsBoth(t *testing.T) {
	defer func(real []feature) { features = real }(features)
	features = []feature{newField(2, "Graph.Description", func(g *Graph) bool { return g.Description != "" })}

	p, err := parse([]byte(smallPlan), 2)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := parse(p.JSON(), 1); err != nil {
		t.Errorf("the first release refuses a plan with nothing new: %v", err)
	}
	p.Main().Description = "new"
	if reread, err := parse(p.JSON(), 2); err != nil || reread.Format != 2 {
		t.Errorf("the later release reads its own plan as %v, %v", reread, err)
	}
	if _, err := parse(p.JSON(), 1); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("the first release reads a newer plan with %v", err)
	}
	understated := strings.Replace(string(p.JSON()), `"format": 2`, `"format": 1`, 1)
	if _, err := parse([]byte(understated), 2); err == nil || !strings.Contains(err.Error(), "needs format 2") {
		t.Errorf("a plan that understates its format gives %v", err)
	}
}

func TestOneLineDeclaresAnAddition(t *testing.T) {
	defer func(real []feature) { features = real }(features)
	features = []feature{
		newAction(2, vocabulary{kind: "sql", places: onNode, required: "query"}),
		newAction(3, vocabulary{kind: Wait, places: onTool}),
		newArguments(4, Call, "ok"),
		newArguments(5, provider, "headers"),
		newFunction(6, "sha256"),
		newFunction(7, "upper"), // expr's parser gives its own functions another kind of node
	}
	const node, next = `"name": "a"`, `"next": {"routes": [`
	for _, c := range []struct {
		from, to string
		want     int
	}{
		{node, node, 1},
		{`"wait", "args": {"duration"`, `"sql", "args": {"query"`, 2},
		{`"call", "args": {"func"`, `"wait", "args": {"duration"`, 3},
		{`"func": "f"`, `"func": "f", "ok": null`, 4},
		{`"wait", "args": {"duration"`, `"call", "args": {"ok": 1, "func"`, 4},
		{`"base_url": "u"`, `"base_url": "u", "headers": {}`, 5},
		{node, node + `, "if": "sha256(1)"`, 6},
		{node, node + `, "if": "'sha256(1)' == state.sha256"`, 1},
		{node, node + `, "expect": "1 | sha256()"`, 6},
		{node, node + `, "concurrency": 1, "foreach": "map([1], upper(#))"`, 7},
		{node, node + `, "fallback": {"choose": "sha256(1)", "routes": [{"to": ["end"]}]}`, 6},
		{next, next + `{"when": "sha256(1)", "to": ["end"]}, `, 6},
		{`"start": {`, `"start": {"choose": "sha256(1)", `, 6},
		{`"nodes": [{`, `"state": [{"name": "k"}], "nodes": [{"set": {"k": "${{ sha256(1) }}"}, `, 6},
		{`"nodes"`, `"state": [{"name": "k", "reducer": "expr", "expr": "sha256(1)"}], "nodes"`, 6},
		{`"1s"`, `"${{ sha256(1) }}"`, 6},
		{`"1s"`, `"sha256(1)"`, 1},
		{`"u"`, `"${{ sha256(1) }}"`, 6},
		{`"func": "f"`, `"func": "f", "with": {"a": ["x ${{ sha256(1) }}"]}`, 6},
		{`"outputs": null`, `"outputs": {"a": "${{ sha256(1) }}"}`, 6},
	} {
		p, err := parse([]byte(strings.NewReplacer(`"format": 1`, `"format": 7`, c.from, c.to).Replace(smallPlan)), 7)
		if err != nil {
			t.Errorf("%s: %v", c.to, err)
		} else if got := p.LowestFormat(); got != c.want {
			t.Errorf("%s needs format %d, want %d", c.to, got, c.want)
		}
	}
}

// The first release skips a field that it does not know, and would run the plan without it.
func TestEveryNewFieldSaysWhichFormatItNeeds(t *testing.T) {
	firstFields := map[string]string{
		"Plan":     "Format Graphs Dir",
		"Graph":    "Name Description Dir Inputs State Secrets Limits Providers Tools Start Nodes Levels Outputs",
		"Input":    "Name Schema Required Default",
		"Key":      "Name Schema Reducer Expr Keep StartsSet Start",
		"Limits":   "MaxSteps Concurrency Deadline",
		"Provider": "Name Args Accepts",
		"Tool":     "Name Description Parameters Timeout Action",
		"Node":     "Name Description Action If Foreach Concurrency Timeout Retry Breaker Returns Expect Set Reset Next Fallback Core NoRepair",
		"Action":   "Kind Args Graph",
		"Retry":    "MaxAttempts Delay Factor MaxDelay Jitter Errors",
		"Breaker":  "Threshold Reset",
		"Edge":     "Choose Routes",
		"Route":    "When To",
		"Level":    "Heads Members",
		"Member":   "Node Loop WaitsFor",
	}
	var visit func(reflect.Type)
	visit = func(owner reflect.Type) {
		for owner.Kind() == reflect.Pointer || owner.Kind() == reflect.Slice {
			owner = owner.Elem()
		}
		if owner.Kind() != reflect.Struct {
			return
		}
		for _, field := range reflect.VisibleFields(owner) {
			name := owner.Name() + "." + field.Name
			switch {
			case slices.Contains(strings.Fields(firstFields[owner.Name()]), field.Name):
				visit(field.Type)
			case field.IsExported() && field.Tag.Get("json") != "-" && !slices.ContainsFunc(features, func(f feature) bool { return f.name == name }):
				t.Errorf("add %s to `features`", name)
			}
		}
	}
	visit(reflect.TypeFor[Plan]())
	for _, f := range features {
		if f.format <= firstFormat || f.format > Format {
			t.Errorf("%s has format %d, and Format is %d", f.name, f.format, Format)
		}
	}
}
