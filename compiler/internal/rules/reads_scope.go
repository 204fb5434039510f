package rules

import (
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// A readScope has the values of the names that an expression can read at one place.
type readScope struct {
	*tracer
	action     actionTrace
	state      *keyTree
	cause      nodeFault
	item, args datum
	inFinally  bool
}

// template is the value of a template.
func (s *readScope) template(template *dsl.Value) datum {
	var reads []datum
	eachExpr(template, func(e *dsl.Expr) { reads = append(reads, s.expr(e)) })
	return s.join(reads...)
}

func (s *readScope) expr(e *dsl.Expr) datum { return s.join(s.gather(e.Parsed.Term(), false, nil)...) }

// errorOf is what the error may quote if a template cannot be evaluated, or does not fit.
func (s *readScope) errorOf(template *dsl.Value) datum {
	var reads []datum
	eachExpr(template, func(e *dsl.Expr) { reads = s.gather(e.Parsed.Term(), true, reads) })
	return s.join(reads...)
}

// errorOfExpr takes nil too.
func (s *readScope) errorOfExpr(e *dsl.Expr) datum {
	if e == nil || cannotFail(e.Parsed.Term()) {
		return 0
	}
	return s.join(s.gather(e.Parsed.Term(), true, nil)...)
}

// gather adds what a term reads. The condition of `a ? b : c` only chooses, so it counts only for an error.
func (s *readScope) gather(term expression.Term, forError bool, reads []datum) []datum {
	if path := pathOfTerm(term); path != nil {
		return append(reads, s.read(path))
	}
	if term.Form() == "call" && term.Name() == "len" && term.Len() == 1 {
		// No result decides how many failures there are.
		if path := pathOfTerm(term.Arg(0)); len(path) == 2 && path[0] == "state" && (path[1] == failuresKey || path[1] == deadLettersKey) {
			return reads
		}
	}
	for i := range term.Len() {
		if i > 0 || term.Form() != "if" || forError && !cannotFail(term.Arg(0)) {
			reads = s.gather(term.Arg(i), forError, reads)
		}
	}
	return reads
}

// cannotFail reports a condition such as `state.page == ""`, which takes any value.
func cannotFail(condition expression.Term) bool {
	isPlain := func(term expression.Term) bool {
		path := pathOfTerm(term)
		return term.Form() == "literal" || len(path) == 2 && (path[0] == "state" || path[0] == "inputs")
	}
	isComparison := condition.Form() == "binary" && (condition.Name() == "==" || condition.Name() == "!=")
	return isComparison && isPlain(condition.Arg(0)) && isPlain(condition.Arg(1))
}

// pathOfTerm gives the parts of a name with fixed fields, such as `run.error.code`, or nil.
func pathOfTerm(term expression.Term) []string {
	switch term.Form() {
	case "name":
		return []string{term.Name()}
	case "member":
		if field, isText := term.Arg(1).Value().(string); isText && term.Arg(1).Form() == "literal" {
			if path := pathOfTerm(term.Arg(0)); path != nil {
				return append(path, field)
			}
		}
	}
	return nil
}

func (s *readScope) read(path []string) datum {
	field, whole := "", len(path) == 1
	if !whole {
		field = path[1]
	}
	switch path[0] {
	case "state":
		if _, declared := s.keys[field]; declared {
			return s.key(s.state, field)
		}
		return s.whole(s.state)
	case "inputs":
		if !whole {
			return s.inputs[field]
		}
		var all []datum
		for _, in := range s.g.Plan.Inputs {
			all = append(all, s.inputs[in.Name])
		}
		return s.join(all...)
	case "result":
		if output, ok := s.action.outputs[field]; ok {
			return output
		}
		return s.action.result
	case "meta":
		if field == "attempts" || field == "finished_at" {
			return 0
		}
		if whole || field == "url" {
			return s.join(s.action.result, s.action.request)
		}
		return s.action.result
	case "error":
		switch {
		case whole:
			return s.join(s.cause.message, s.cause.item)
		case field == "message" || field == "messages":
			return s.cause.message
		case field == "item" || field == "items":
			return s.cause.item
		}
	case "run":
		isPlain := len(path) > 2 && (path[2] == "code" || path[2] == "node")
		if s.inFinally && (whole || field == "error" && !isPlain) {
			return s.runError
		}
	case "item":
		return s.item
	case "args":
		return s.args
	}
	return 0
}
