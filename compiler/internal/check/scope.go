package check

import (
	"slices"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// A place is the part of a graph that an expression stands in.
type place uint8

const (
	inReducer place = iota
	inService
	inToken // of a login
	inProvider
	inTool
	inApprove
	inIf
	inForeach
	inAction
	inExpect
	inSet
	inNext
	inFallback
	inOutputs
	inThread // its id
)

// Scope is the names that an expression may use. It is an [expression.TypeEnv].
type Scope struct {
	pass  *pass
	node  *node     // nil outside the nodes
	tool  *dsl.Tool // nil outside the tools
	place place
	own   *expression.Type // a tool's parameters, or a reducer's key
	// loginKind is the action whose result holds the token.
	loginKind string
}

func allNames() []string {
	return []string{"inputs", "state", "env", "run", "result", "meta", "error", "item", "index", "secrets", "node", "args", "current", "update"}
}

// Names lists the names in scope.
func (s *Scope) Names() []string {
	return slices.DeleteFunc(allNames(), func(name string) bool { return !s.has(name) })
}

func (s *Scope) has(name string) bool {
	n := s.node
	switch name {
	case "inputs":
		return s.place != inReducer && s.place != inService && s.place != inToken
	case "state", "run":
		return s.has("inputs") && s.place != inThread
	case "env":
		return s.place != inReducer && (len(s.pass.tree.Env) > 0 || s.pass.tree.Broken)
	case "result", "meta":
		return s.place == inToken || s.place == inExpect || s.place == inSet || s.place == inNext && !s.atStart() && n.skipsResult() == ""
	case "error":
		// A fallback edge that is not seen here may lead to any node.
		return n != nil && !s.atStart() && (s.place == inFallback || n.catches || s.pass.mayHideFallback())
	case "item", "index":
		return (s.place == inAction || s.place == inExpect || s.place == inSet) && (n.Foreach != nil || n.Broken)
	case "secrets":
		return s.place == inService || s.place == inToken || s.has("node")
	case "node":
		return s.place == inAction || s.place == inProvider || s.place == inTool
	case "args":
		return s.place == inTool || s.place == inApprove
	case "current", "update":
		return s.place == inReducer
	}
	return false
}

func (s *Scope) atStart() bool { return s.pass.isEntry(s.node) }

// skipsResult says why the node may follow `next` without one result, or is "".
func (n *node) skipsResult() string {
	switch {
	case n.If != nil:
		return "has an `if`"
	case n.Foreach != nil:
		return "has a `foreach`"
	case n.deadLetter != nil:
		return "can dead-letter"
	case n.carriesOn():
		return "can dead-letter, as it is in `finally` and has no fallback"
	}
	return ""
}

// Type returns a name's type, and false if the name is not in scope.
func (s *Scope) Type(name string) (*expression.Type, bool) {
	if !s.has(name) {
		return nil, false
	}
	p := s.pass
	switch name {
	case "inputs":
		return p.inputsType, true
	case "state":
		return p.stateType, true
	case "secrets":
		return p.secretsType, true
	case "env":
		return p.envType, true
	case "result":
		if s.place == inToken {
			return p.typesOf(dsl.SpecOf(s.loginKind)).result, true
		}
		return s.node.result, true
	case "item":
		return s.node.item, true
	case "index":
		return expression.Integer, true
	case "meta":
		if s.place == inToken {
			return p.typesOf(dsl.SpecOf(s.loginKind)).meta, true
		}
		return p.metaType(s.node), true
	case "run":
		if s.node != nil && p.mayBeInFinally(s.node) {
			return p.builtIn(endedRun), true
		}
		return p.builtIn(name), true
	case "node", "error":
		return p.builtIn(name), true
	}
	return s.own, true
}
