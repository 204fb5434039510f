package plan

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// verify checks all that the runtime takes for granted of the graph at an
// index, among so many graphs.
func (g *Graph) verify(index, graphs int) error {
	if g.Limits.MaxSteps < 0 || g.Limits.Concurrency < 0 || g.Limits.Deadline < 0 || g.Limits.MaxTokens < 0 || g.Limits.MaxCost < 0 {
		return errors.New("a limit is negative")
	}
	err := errors.Join(
		distinct("input", g.Inputs, func(in *Input) string { return in.Name }),
		distinct("setting", g.Env, func(in *Input) string { return in.Name }),
		distinct("service", g.Services, func(s *Service) string { return s.Name }),
		distinct("state key", g.State, func(key *Key) string { return key.Name }),
		distinct("provider", g.Providers, func(p *Provider) string { return p.Name }),
		distinct("tool", g.Tools, func(tool *Tool) string { return tool.Name }),
		distinct("node", g.Nodes, func(node *Node) string { return node.Name }),
	)
	if err != nil {
		return err
	}
	keys := make(map[string]*Key, len(g.State))
	for i := range g.State {
		key := &g.State[i]
		if err := key.verify(); err != nil {
			return fmt.Errorf("state key %q: %w", key.Name, err)
		}
		keys[key.Name] = key
	}
	for _, p := range g.Providers {
		action := p.asAction()
		if err := action.verifyVocabulary(onProvider); err != nil {
			return fmt.Errorf("provider %q: %w", p.Name, err)
		}
	}
	if err := g.verifyServices(); err != nil {
		return err
	}
	for _, tool := range g.Tools {
		if err := tool.Action.verify(onTool, index, graphs); err != nil {
			return fmt.Errorf("tool %q: %w", tool.Name, err)
		}
		if tool.Action.Args == nil || tool.Timeout < 0 || tool.Concurrency < 0 {
			return fmt.Errorf("tool %q: its action, timeout or concurrency is not valid", tool.Name)
		}
	}
	if err := g.Start.verify(false); err != nil {
		return fmt.Errorf("start: %w", err)
	}
	for i := range g.Nodes {
		node := &g.Nodes[i]
		if err := errors.Join(node.Action.verify(onNode, index, graphs), g.verifyServerCall(node.Action), node.verifyPolicy(), node.verifyWrites(keys), node.verifyEdges()); err != nil {
			return fmt.Errorf("node %q: %w", node.Name, err)
		}
	}
	levels, finallyLevels, err := g.deriveLevels()
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(levels, g.Levels) || g.Finally != nil && !reflect.DeepEqual(finallyLevels, g.Finally.Levels) {
		return errors.New("its levels do not follow from its edges")
	}
	return errors.Join(g.verifyFinally(), g.Thread.verify(index, keys))
}

func (g *Graph) verifyFinally() error {
	if g.Finally != nil {
		if g.Finally.MaxSteps < 0 {
			return errors.New("a limit is negative")
		}
		if err := g.Finally.Edge.verify(false); err != nil {
			return fmt.Errorf("finally: %w", err)
		}
	}
	inFinally := g.InFinally()
	for i := range g.Nodes {
		node := &g.Nodes[i]
		switch {
		case inFinally[node.Name] && node.Action != nil && node.Action.Kind == Interrupt:
			return fmt.Errorf("node %q asks a question in `finally`", node.Name)
		case !inFinally[node.Name] && len(node.Undoes) > 0:
			return fmt.Errorf("node %q has `undoes` outside `finally`", node.Name)
		}
	}
	return nil
}

func (t *Thread) verify(index int, keys map[string]*Key) error {
	if t == nil {
		return nil
	}
	if index > 0 {
		return errors.New("it is a subgraph, and has a thread")
	}
	for _, name := range t.Keys {
		if keys[name] == nil {
			return fmt.Errorf("its thread carries %q, which is no state key", name)
		}
	}
	return nil
}

func (g *Graph) verifyServices() (err error) {
	declared := make(map[string]bool, len(g.Services))
	for _, s := range g.Services {
		action := s.asAction()
		if err := action.verifyVocabulary(onService); err != nil {
			return fmt.Errorf("service %q: %w", s.Name, err)
		}
		declared[s.Name] = true
	}
	g.hasAction(func(a Action, _ place) bool {
		if name, given := a.Args["service"]; given && !declared[fmt.Sprint(name)] {
			err = fmt.Errorf("it calls the service %q, which it does not have", fmt.Sprint(name))
		}
		return err != nil
	})
	return err
}

func (g *Graph) verifyServerCall(a *Action) error {
	if a == nil || a.Kind != MCP {
		return nil
	}
	server, _ := a.Args["server"].(string)
	if !slices.ContainsFunc(g.Tools, func(t Tool) bool { return t.Name == server && t.Action.Kind == MCP }) {
		return fmt.Errorf("it calls the MCP server %q, which the graph does not have", server)
	}
	if tool, _ := a.Args["tool"].(string); tool == "" {
		return errors.New(`it has no "tool"`)
	}
	return nil
}

func distinct[T any](kind string, list []T, name func(*T) string) error {
	seen := make(map[string]bool, len(list))
	for i := range list {
		text := name(&list[i])
		if text == "" || seen[text] {
			return fmt.Errorf("the %s name %q is empty or stands twice", kind, text)
		}
		seen[text] = true
	}
	return nil
}

func (k *Key) verify() error {
	fits := true
	switch k.Reducer {
	case Append:
		_, fits = k.Start.([]any)
	case Merge:
		_, fits = k.Start.(map[string]any)
	case Sum:
		_, fits = jsonvalue.Float(k.Start)
	case Replace, Min, Max, Last, Custom:
	default:
		return fmt.Errorf("unknown reducer %q", k.Reducer)
	}
	switch {
	case !fits || !k.StartsSet && k.Start != nil:
		return errors.New("its starting value does not suit its reducer")
	case (k.Reducer == Custom) != (k.Expr != ""):
		return errors.New("`expr` does not suit its reducer")
	case k.Keep < 0 || k.Keep > 0 && k.Reducer != Append:
		return errors.New("`keep` does not suit its reducer")
	case k.Name == "failures" || k.Name == "dead_letters":
		return errors.New("the name is built in")
	}
	return nil
}

func (a *Action) verify(at place, index, graphs int) error {
	if a == nil {
		return nil
	}
	if err := a.verifyVocabulary(at); err != nil {
		return err
	}
	// Pointing forward only, no graph can include itself.
	if a.Kind == Subgraph && (a.Graph <= index || a.Graph >= graphs) {
		return errors.New("its subgraph is not a later graph of the plan")
	}
	return nil
}

func (n *Node) verifyPolicy() error {
	r, b := n.Retry, n.Breaker
	switch {
	case n.Timeout < 0:
		return errors.New("its timeout is negative")
	case n.Concurrency < 0 || n.Foreach != "" && n.Concurrency == 0:
		return errors.New("its concurrency is not positive")
	case n.Enough < 0 || n.Enough > 0 && n.Foreach == "":
		return errors.New("its `enough` is negative, or has no `foreach`")
	case r != nil && (r.MaxAttempts < 1 || r.Delay < 0 || r.MaxDelay < 0 || r.Factor <= 0):
		return errors.New("its retry is out of range")
	case b != nil && (b.Threshold < 1 || b.Reset < 0):
		return errors.New("its breaker is out of range")
	}
	return nil
}

func (n *Node) verifyWrites(keys map[string]*Key) error {
	for _, name := range slices.Sorted(maps.Keys(n.Set)) {
		if keys[name] == nil {
			return fmt.Errorf("it sets %q, which is no state key", name)
		}
	}
	for _, name := range n.Reset {
		if keys[name] == nil || !keys[name].StartsSet {
			return fmt.Errorf("it resets %q, which has no starting value", name)
		}
	}
	return nil
}

func (n *Node) verifyEdges() error {
	fails := n.Action != nil && n.Action.Kind == Fail
	switch {
	case reserved(n.Name):
		return errors.New("the name is reserved")
	case n.Next == nil && !fails:
		return errors.New("it has no `next`")
	case n.Next == nil && n.Fallback != nil && slices.ContainsFunc(n.Fallback.Routes, func(r Route) bool { return slices.Contains(r.To, ToDeadLetter) }):
		return errors.New("it dead-letters and has no `next`")
	}
	return errors.Join(n.Next.verify(false), n.Fallback.verify(true))
}

func (e *Edge) verify(fallback bool) error {
	if e == nil {
		return nil
	}
	if len(e.Routes) == 0 || e.Routes[len(e.Routes)-1].When != "" {
		return errors.New("an edge has no route that always holds")
	}
	for _, route := range e.Routes {
		special := slices.Contains(route.To, ToFail) || slices.Contains(route.To, ToDeadLetter)
		switch {
		case len(route.To) == 0:
			return errors.New("a route has no target")
		case e.Choose != "" && (len(route.To) > 1 || route.When != ""):
			return errors.New("a route of `choose` has a condition or several targets")
		case special && (!fallback || len(route.To) > 1):
			return errors.New("`fail` and `dead_letter` stand only in a fallback, and alone")
		}
	}
	return nil
}
