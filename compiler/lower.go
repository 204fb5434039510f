package compiler

import (
	"cmp"
	"slices"
	"time"

	"github.com/graphc/graphc/compiler/internal/check"
	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const (
	defaultConcurrency     = 64
	defaultItemConcurrency = 8
	defaultToolTimeout     = 300 * time.Second
)

// lower turns a tree without errors into a graph of the plan. subgraphs has
// the plan's index of the graph that each `graph` action runs.
func lower(tree *dsl.Graph, main bool, subgraphs map[*dsl.Action]int) (*plan.Graph, error) {
	g := &plan.Graph{Name: tree.Name.Text, Description: tree.Description, Secrets: texts(tree.Secrets), Start: *lowerEdge(tree.Start)}
	g.Inputs, g.Env = lowerInputs(tree.Inputs), lowerInputs(tree.Env)
	for _, service := range tree.Services {
		g.Services = append(g.Services, plan.Service{Name: service.Name.Text, Dir: dirOf(tree, service.Name, service.Args), Args: object(service.Args)})
	}
	for _, key := range tree.State {
		g.State = append(g.State, lowerKey(key))
	}
	for _, provider := range tree.Providers {
		g.Providers = append(g.Providers, lowerProvider(provider, dirOf(tree, provider.Name, provider.Args)))
	}
	for _, tool := range tree.Tools {
		lowered := lowerTool(tree, tool)
		lowered.Action.Graph = subgraphs[tool.Action]
		g.Tools = append(g.Tools, lowered)
	}
	g.Nodes = make([]plan.Node, len(tree.Nodes))
	for i, node := range tree.Nodes {
		g.Nodes[i] = lowerNode(node, tree.Defaults)
		if index, ok := subgraphs[node.Action]; ok {
			g.Nodes[i].Action.Graph = index
		}
	}
	if tree.Outputs != nil {
		g.Outputs = object(tree.Outputs)
	}

	if thread := tree.Thread; thread != nil {
		g.Thread = &plan.Thread{ID: jsonvalue.Text(thread.ID.Scalar), Keys: texts(thread.Keys)}
	}

	var err error
	if tree.Finally != nil {
		g.Finally = &plan.Finally{Edge: *lowerEdge(tree.Finally)}
		if g.Finally.Levels, err = g.DeriveFinallyLevels(); err != nil {
			return nil, err
		}
		g.Finally.MaxSteps = maxSteps(tree, g.Finally.Levels)
	}
	if g.Levels, err = g.DeriveLevels(); err != nil {
		return nil, err
	}
	if main { // a subgraph shares the run's slots unless it has a limit of its own
		g.Limits.Concurrency = defaultConcurrency
	}
	g.Limits = plan.Limits{
		MaxSteps:    maxSteps(tree, g.Levels),
		Concurrency: first(g.Limits.Concurrency, tree.Limits.Concurrency),
		Deadline:    plan.Duration(first(0, tree.Limits.Deadline)),
		MaxTokens:   tree.Limits.MaxTokens.Value,
		MaxCost:     tree.Limits.MaxCost.Value,
	}
	return g, nil
}

// maxSteps is the step limit of `finally`, or of the rest of a graph. Only a loop brings a default.
func maxSteps(tree *dsl.Graph, levels []plan.Level) int {
	if len(levels) > 1 {
		return first(check.DefaultMaxSteps, tree.Limits.MaxSteps)
	}
	return tree.Limits.MaxSteps.Value
}

func lowerInputs(inputs []*dsl.Input) (lowered []plan.Input) {
	for _, in := range inputs {
		lowered = append(lowered, plan.Input{Name: in.Name.Text, Schema: lowerSchema(&in.Schema), Required: in.Default == nil, Default: in.Default.JSON()})
	}
	return lowered
}

// dirOf is the way from a graph's folder to that of the included file that defines
// an entry. It is "" where the entry has no path, so that moving one changes no plan.
func dirOf(tree *dsl.Graph, entry dsl.Name, args *dsl.Value) string {
	hasPath := cmp.Or(args.Field("command"), args.Field("body_file"), args.Field("files"), args.Field("auth").Field("login").Field("exec")) != nil
	if entry.Span.File == nil || !hasPath {
		return ""
	}
	return wayBetween(tree.Source, entry.Span.File)
}

func lowerTool(tree *dsl.Graph, tool *dsl.Tool) plan.Tool {
	lowered := plan.Tool{
		Name: tool.Name.Text, Description: tool.Description, Parameters: lowerSchema(tool.Parameters), Action: *lowerAction(tool.Action),
		Timeout: plan.Duration(tool.Timeout.Value), Concurrency: tool.Concurrency.Value, Approve: source(tool.Approve),
	}
	if dsl.SpecOf(tool.Action.Kind.Text).ReachesOut() {
		lowered.Dir = dirOf(tree, tool.Name, tool.Action.Args)
		lowered.Timeout = plan.Duration(first(defaultToolTimeout, tool.Timeout))
	}
	return lowered
}

func lowerKey(key *dsl.StateKey) plan.Key {
	lowered := plan.Key{
		Name: key.Name.Text, Schema: lowerSchema(&key.Schema),
		Reducer: plan.Reducer(key.Reducer.Text), Expr: source(key.Reduce), Keep: first(0, key.Keep),
	}
	lowered.Start, lowered.StartsSet = values.StartingValue(key)
	return lowered
}

func lowerProvider(provider *dsl.Provider, dir string) plan.Provider {
	lowered := plan.Provider{Name: provider.Name.Text, Dir: dir, Args: object(provider.Args)}
	for _, model := range provider.Models {
		if model.Accepts.Given {
			if lowered.Accepts == nil {
				lowered.Accepts = map[string][]string{}
			}
			lowered.Accepts[model.Name.Text] = append([]string{}, model.Accepts.Value...)
		}
		if model.Params != nil || model.Price != nil || model.Structured != "" {
			if lowered.Models == nil {
				lowered.Models = map[string]plan.Model{}
			}
			params, _ := model.Params.JSON().(map[string]any)
			lowered.Models[model.Name.Text] = plan.Model{Params: params, Structured: model.Structured, Price: (*plan.Price)(model.Price)}
		}
	}
	return lowered
}

func lowerNode(node *dsl.Node, defaults dsl.Policy) plan.Node {
	lowered := plan.Node{
		Name: node.Name.Text, Description: node.Description, Action: lowerAction(node.Action),
		If: source(node.If), Foreach: source(node.Foreach), Expect: source(node.Expect),
		Returns: lowerSchema(node.Returns), Reset: texts(node.Reset),
		Next: lowerEdge(node.Next), Fallback: lowerEdge(node.Fallback),
		Core: node.Tier.Value == "core", NoRepair: !first(true, node.Repair),
		Enough: node.Enough.Value, Undoes: texts(node.Undoes),
	}
	if node.Foreach != nil {
		lowered.Concurrency = first(defaultItemConcurrency, node.Concurrency)
	}
	if len(node.Set) > 0 {
		lowered.Set = make(map[string]any, len(node.Set))
		for _, write := range node.Set {
			lowered.Set[write.Key.Text] = write.Value.JSON()
		}
	}
	applyPolicy(&lowered, node.Policy, defaults)
	return lowered
}

func lowerAction(action *dsl.Action) *plan.Action {
	if action == nil {
		return nil
	}
	lowered := &plan.Action{Kind: plan.ActionKind(action.Kind.Text)}
	if name := dsl.SpecOf(action.Kind.Text).ScalarArg(); name != "" {
		lowered.Args = map[string]any{name: action.Args.JSON()}
	} else {
		lowered.Args = object(action.Args)
	}
	return lowered
}

func lowerEdge(edge *dsl.Edge) *plan.Edge {
	if edge == nil {
		return nil
	}
	lowered := &plan.Edge{Choose: source(edge.Choose), Routes: make([]plan.Route, len(edge.Routes))}
	for i, route := range edge.Routes {
		lowered.Routes[i] = plan.Route{When: source(route.When), To: texts(route.Targets)}
	}
	return lowered
}

// lowerSchema gives nil for a schema that accepts anything, as a reloaded plan does.
func lowerSchema(schema *dsl.Schema) map[string]any {
	if schema == nil || len(schema.JSON) == 0 {
		return nil
	}
	return schema.JSON
}

func object(value *dsl.Value) map[string]any {
	if value != nil {
		if fields, ok := value.JSON().(map[string]any); ok {
			return fields
		}
	}
	return map[string]any{}
}

func source(expr *dsl.Expr) string {
	if expr == nil {
		return ""
	}
	return expr.Text
}

func texts(names []dsl.Name) []string {
	list := slices.Grow([]string(nil), len(names))
	for _, name := range names {
		list = append(list, name.Text)
	}
	return list
}

// first returns the first setting that is given.
func first[T any](otherwise T, settings ...dsl.Setting[T]) T {
	for _, setting := range settings {
		if setting.Given {
			return setting.Value
		}
	}
	return otherwise
}

const defaultTimeout = 900 * time.Second

// applyPolicy fills in timeout, retry and breaker. Field by field, a node's
// own wins over that in `defaults`, and that over the language's.
func applyPolicy(node *plan.Node, own, shared dsl.Policy) {
	var spec dsl.ActionSpec
	if node.Action != nil {
		spec = dsl.SpecOf(string(node.Action.Kind))
	}
	if spec.ReachesOut() {
		node.Timeout = plan.Duration(first(defaultTimeout, own.Timeout, shared.Timeout))
	} else { // the parser has dropped a timeout that the action has no use for
		node.Timeout, shared = plan.Duration(first(0, own.Timeout)), dsl.Policy{}
	}

	if retry := cmp.Or(own.Retry, shared.Retry, &dsl.Retry{Off: !spec.Retries()}); !retry.Off {
		base := cmp.Or(shared.Retry, retry)
		node.Retry = &plan.Retry{
			MaxAttempts: first(4, retry.MaxAttempts, base.MaxAttempts),
			Delay:       plan.Duration(first(time.Second, retry.Delay, base.Delay)),
			Factor:      first(2, retry.Factor, base.Factor),
			MaxDelay:    plan.Duration(first(30*time.Second, retry.MaxDelay, base.MaxDelay)),
			Jitter:      first(true, retry.Jitter, base.Jitter),
			Errors:      append([]string{}, first([]string{"timeout", "connection", "bad_result", "429", "5xx"}, retry.Errors, base.Errors)...),
		}
	}
	if breaker := cmp.Or(own.Breaker, shared.Breaker); breaker != nil && !breaker.Off {
		base := cmp.Or(shared.Breaker, breaker)
		node.Breaker = &plan.Breaker{
			Threshold: first(5, breaker.Threshold, base.Threshold),
			Reset:     plan.Duration(first(30*time.Second, breaker.Reset, base.Reset)),
		}
	}
}
