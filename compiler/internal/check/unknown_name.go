package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

var unknownName = Check{
	Code:     "unknown-name",
	Severity: diag.Error,
	Summary: "There is no such input, state key, field, function, setting, secret, schema, service, provider " +
		"or tool, or a name is out of its scope.",
	Reason: "It would be nil or an error when the run got there. `result` and `meta` are in scope in `expect` and " +
		"`set`, and in `next` unless the node has `if` or `foreach` or can dead-letter. `error` is in scope in " +
		"fallback conditions and in a node that a fallback leads to, and `item` and `index` in the action, " +
		"`expect` and `set` of a `foreach` node.",
	Bad: `name: lookup
inputs:
  company: string
start: fetch
nodes:
  fetch:
    http:
      url: https://example.com/companies/${{ inputs.compnay }}
    next: end
`,
	Good: `name: lookup
inputs:
  company: string
start: fetch
nodes:
  fetch:
    http:
      url: https://example.com/companies/${{ inputs.company }}
    next: end
`,
	run: checkNames,
}

func checkNames(p *pass) {
	for _, s := range p.sites {
		if p.checkHyphenatedHeader(s) {
			continue
		}
		for _, read := range s.reads {
			switch space := p.undeclared(read); {
			case read.Name == "secrets" && s.leaksSecrets(): // secret-leak says more
			case !s.Scope.has(read.Name):
				p.reportOutOfScope(s, read)
			case space != nil:
				p.reportUndeclared(space, s.span(read), read.Field)
			case read.Name == "meta" && read.Field == "headers" && s.Scope.node != nil && s.Scope.node.kind == plan.HTTP:
				p.checkHeaderName(s, read)
			}
		}
		for _, problem := range s.problems {
			if problem.UnknownName {
				p.reportProblem(s, problem)
			}
		}
	}
	for _, n := range p.nodes {
		written := slices.Clone(n.Reset)
		for _, write := range n.Set {
			written = append(written, write.Key)
		}
		for _, name := range written {
			if name.Text == failures || name.Text == deadLetters {
				p.report(name.Span, "`%s` is built in and cannot be changed", name.Text).help("declare a key of your own under `state`")
			} else if !p.keys.has(name.Text) {
				p.reportUndeclared(&p.keys, name.Span, name.Text)
			}
		}
		p.checkModelNames(n)
		p.checkServerCall(n)
	}
	p.checkThreadKeys()
	for a := range p.actionsInUse() {
		if name, ok := serviceOf(a.args); ok && !p.services.has(name.Text) {
			p.reportUndeclared(&p.services, name.Span, name.Text)
		}
	}
}

func (p *pass) checkThreadKeys() {
	for _, name := range p.carried() {
		if name.Text == failures || name.Text == deadLetters {
			p.report(name.Span, "`%s` is built in and belongs to one run, so a thread cannot carry it", name.Text).
				help("copy what the next run needs to a key of your own")
		} else if !p.keys.has(name.Text) {
			p.reportUndeclared(&p.keys, name.Span, name.Text)
		}
	}
}

func (p *pass) reportUndeclared(space *names, at dsl.Span, name string) {
	if p.tree.Broken {
		return
	}
	kind, section := "state key", "state"
	switch space {
	case &p.inputs:
		kind, section = "input", "inputs"
	case &p.secrets:
		kind, section = "secret", "secrets"
	case &p.env:
		kind, section = "setting", "env"
	case &p.services:
		kind, section = "service", "services"
	case &p.providers:
		kind, section = "provider", "providers"
	case &p.tools:
		kind, section = "tool", "tools"
	}
	f := p.report(at, "there is no %s named `%s`", kind, name).help("declare it under `%s`", section)
	switch meant := space.guess(name); {
	case space == &p.keys && p.inputs.has(name):
		p.inputs.meant[name] = true
		f.help("`%s` is an input, which is read as `inputs.%[1]s` and cannot be written; a state key is declared under `state`", name)
	case space == &p.env && p.secrets.has(name):
		p.secrets.meant[name] = true
		f.help("`%s` is a secret: write `secrets.%[1]s`", name)
	case space == &p.secrets && p.env.has(name):
		p.env.meant[name] = true
		f.help("`%s` is a setting: write `env.%[1]s`", name)
	case space == &p.inputs && p.keys.has(name):
		p.keys.meant[name] = true
		f.help("`%s` is a state key: write `state.%[1]s`", name)
	case space == &p.keys && p.keys.has(strings.TrimPrefix(name, "state.")):
		meant = strings.TrimPrefix(name, "state.")
		p.keys.meant[meant] = true
		f.suggest(at, name, meant)
	default:
		f.suggest(at, name, meant)
	}
}

func (p *pass) reportOutOfScope(s *Site, read expression.Read) {
	name, n := read.Name, s.Scope.node
	at := s.Expr.Sub(read.Start, min(read.Start+len(name), read.End))
	var help string
	if place := s.Scope.place; (place == inService || place == inToken) && name != "env" && slices.Contains(allNames(), name) {
		p.report(at, "`%s` is not in scope here", name).
			help("these settings serve every run, so they read only `env` and `secrets`; a login's `token` also reads `result` and `meta`")
		return
	}
	if s.Scope.place == inThread && name != "env" && slices.Contains(allNames(), name) {
		p.report(at, "`%s` is not in scope here", name).help("a thread's `id` is needed before the run starts, so it reads only `inputs` and `env`")
		return
	}
	switch name {
	case "inputs", "state", "run":
		help = "a reducer sees only `current` and `update`"
	case "result", "meta":
		help = "it exists in the node's own `expect`, `set` and `next`; to use it elsewhere, keep it in a state key"
		if s.Scope.place == inNext && n.skipsResult() != "" {
			help = fmt.Sprintf("`%s` %s, so it can follow `next` without one result: keep what you need in a state key, and test that", n.name(), n.skipsResult())
		}
	case "error":
		help = "it exists in `fallback` conditions and in a node that a fallback leads to; elsewhere, read `state.failures`"
	case "item", "index":
		help = "it exists in the action, `expect` and `set` of a node with `foreach`"
	case "node":
		help = "`node.key` exists in an action's arguments, and under `providers` and `tools`"
	case "args":
		help = "it exists in a tool's templates"
		if n != nil && len(n.exits()) > 0 {
			help = "the arguments of the exit tool that was called are `meta.args`"
		}
	case "current", "update":
		help = "it exists in a reducer's `expr`"
	default:
		f := p.report(at, "there is nothing named `%s`", name)
		meant := p.guessName(s, name)
		if help := p.foreignNameHelp(read); help != "" && !strings.Contains(meant, ".") {
			f.help("%s", help)
			return
		}
		f.help("the names here are %s; text needs quotes around it", "`"+strings.Join(s.Scope.Names(), "`, `")+"`").
			suggest(at, name, meant)
		return
	}
	p.report(at, "`%s` is not in scope here", name).help("%s", help)
}

// foreignNameHelp is for the ways in which other tools reach a value.
func (p *pass) foreignNameHelp(read expression.Read) string {
	switch name := read.Name; {
	case read.Field == "":
	case name == "env" && len(p.tree.Env) > 0:
		return "a reducer sees only `current` and `update`"
	case name == "env" && p.secrets.has(read.Field):
		return fmt.Sprintf("`%s` is a secret: write `secrets.%[1]s`", read.Field)
	case name == "env":
		return fmt.Sprintf("declare it, as in `env: {%s: string}`; a credential goes under `secrets`, and is read as `secrets.%[1]s`", read.Field)
	case name == "steps" || name == "needs" || name == "tasks" || name == "nodes" && read.Field != "key" || p.nodeNames.has(name):
		return "nodes share data through the state: keep `result` with `set: {KEY: \"${{ result }}\"}`, and read it as `state.KEY`"
	}
	return ""
}

func (p *pass) guessName(s *Site, name string) string {
	for _, section := range []struct {
		prefix string
		space  *names
	}{{"state", &p.keys}, {"inputs", &p.inputs}, {"env", &p.env}, {"secrets", &p.secrets}} {
		if section.space.has(name) && s.Scope.has(section.prefix) {
			section.space.meant[name] = true
			return section.prefix + "." + name
		}
	}
	meant, _ := diag.Suggest(name, append(s.Scope.Names(), "true", "false", "nil"))
	return meant
}

// reportProblem passes on what the type checker found.
func (p *pass) reportProblem(s *Site, problem expression.Problem) {
	at := s.Expr.Sub(problem.Start, problem.End)
	if read, ok := s.readAt(problem, "run", "status", "error"); ok {
		p.report(s.span(read), "`run.%s` exists only in `finally`", read.Field).
			help("a run has it once it has ended; until then, read `state.failures`, or `error` after a fallback")
		return
	}
	if read, ok := s.readAt(problem, "meta", "exit", "args"); ok && s.Scope.node != nil && s.Scope.node.kind == plan.LLM {
		p.report(s.span(read), "`%s` has no exit tool, so there is no `meta.%s`", s.Scope.node.name(), read.Field).
			help("declare a tool with `exit: true`, and name it in this node's `tools`")
		return
	}
	f := p.report(at, "%s", problem.Message).suggest(at, s.Expr.Text[problem.Start:problem.End], problem.Suggestion)
	if f.Help = cmp.Or(problem.Help, f.Help); f.Help == "" {
		f.help("change the expression, or the schema that gives the value its type")
	}
}

// readAt finds the read of one of a name's fields, if the problem is that there is no such field.
func (s *Site) readAt(problem expression.Problem, name string, fields ...string) (expression.Read, bool) {
	for _, read := range s.reads {
		if read.Name == name && slices.Contains(fields, read.Field) && problem.UnknownName && read.Start <= problem.Start && problem.End <= read.End {
			return read, true
		}
	}
	return expression.Read{}, false
}

// checkHeaderName reports `meta.headers["ETag"]`, which is always nil.
func (p *pass) checkHeaderName(s *Site, read expression.Read) {
	rest := s.Expr.Text[read.End:]
	name := strings.TrimLeft(rest, "?.[\"'")
	opening := rest[:len(rest)-len(name)]
	if opening == "" || !strings.ContainsAny(opening[len(opening)-1:], ".\"'") {
		return
	}
	start, quoted := read.End+len(opening), !strings.HasSuffix(opening, ".")
	if end := strings.IndexFunc(name, func(r rune) bool { return !isWordChar(r) && (r != '-' || !quoted) }); end >= 0 {
		name = name[:end]
	}
	if lower := strings.ToLower(name); lower != name {
		at := s.Expr.Sub(start, start+len(name))
		p.report(at, "`meta.headers` never has `%s`: its names are in lower case", name).suggest(at, name, lower)
	}
}

var hyphenatedHeader = pattern(`^\??\.(\w+(?:-[A-Za-z]\w*)+)`)

// checkHyphenatedHeader reports `meta.headers.content-length`, which is read as a subtraction.
func (p *pass) checkHyphenatedHeader(s *Site) (reported bool) {
	for _, read := range s.reads {
		if read.Name != "meta" || read.Field != "headers" || !s.Scope.has("meta") {
			continue
		}
		found := hyphenatedHeader().FindStringSubmatch(s.Expr.Text[read.End:])
		if found == nil {
			continue
		}
		at := s.Expr.Sub(read.End, read.End+len(found[0]))
		if !slices.ContainsFunc(s.reads, func(r expression.Read) bool { return !s.Scope.has(r.Name) }) && len(s.problems) == 0 {
			continue // it compiles as a subtraction, so it may not be refused
		}
		quote := `"`
		if strings.Contains(p.tree.Source.Line(p.tree.Source.Locate(at).Line), `"$`) || strings.Contains(s.Expr.Text, "'") {
			quote = "'"
		}
		meant := "[" + quote + strings.ToLower(found[1]) + quote + "]"
		p.report(at, "the `-` in `%s` is read as a minus", found[1]).help("write the name in brackets: `meta.headers%s`", meant).replace(at, found[0], meant)
		s.problems, reported = nil, true // they follow from the minus
	}
	return reported
}
