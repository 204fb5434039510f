package diff

// Each part of a plan in one form, under the keys that users write. A field that is
// added to the plan must be added here, and a test fails until it is.

import (
	"cmp"
	"net/textproto"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
)

// settings has what belongs to no named part.
func (s *side) settings() fields {
	limits := fields{}
	put(limits, "max_steps", s.Limits.MaxSteps)
	put(limits, "concurrency", s.Limits.Concurrency)
	put(limits, "deadline", s.Limits.Deadline)
	put(limits, "max_tokens", s.Limits.MaxTokens)
	put(limits, "max_cost", s.Limits.MaxCost)
	f := fields{"start": edge(&s.Start), "limits": limits}
	if s.Graph == s.plan.Main() { // a subgraph's name stands with the action that runs it
		f["name"] = s.Name
	}
	put(f, "description", s.Description)
	if s.Outputs == nil {
		f["outputs"] = stateAsOutputs
	}
	if s.Finally != nil {
		f["finally"] = edge(&s.Finally.Edge)
		if s.Finally.MaxSteps != s.Limits.MaxSteps {
			limits["max_steps (finally)"] = s.Finally.MaxSteps
		}
	}
	if s.Thread != nil {
		f["thread"] = fields{"id": templates(s.Thread.ID), "keys": asSet(s.Thread.Keys)}
	}
	return f
}

const stateAsOutputs = "the state keys that are set"

func input(in *plan.Input) fields {
	f := schemaFields(in.Schema)
	if !in.Required {
		f["default"] = in.Default
	}
	return f
}

func stateKey(key *plan.Key) fields {
	f := schemaFields(key.Schema)
	put(f, "reducer", string(key.Reducer))
	if key.Expr != "" {
		f["reducer"] = fields{string(key.Reducer): code(key.Expr)}
	}
	put(f, "keep", key.Keep)
	if key.StartsSet {
		f["default"] = key.Start
	}
	return f
}

func (s *side) service(service *plan.Service) fields { return s.access(service.Args, service.Dir) }

func (s *side) provider(p *plan.Provider) fields {
	f, models := s.access(p.Args, p.Dir), fields{}
	if key, ok := f["api_key"]; ok {
		delete(f, "api_key")
		f["auth"] = fields{"bearer": key}
	}
	for _, name := range append(sortedKeys(p.Accepts), sortedKeys(p.Models)...) {
		settings, model := fields{}, p.Models[name]
		if media, ok := p.Accepts[name]; ok {
			settings["accepts"] = asSet(media)
		}
		putAll(settings, "params", model.Params)
		if model.Structured != "schema" {
			put(settings, "structured", model.Structured)
		}
		if price := model.Price; price != nil {
			settings["price"] = fields{"input": price.Input, "cached_input": price.CachedInput, "output": price.Output}
		}
		putAll(models, name, settings)
	}
	putAll(f, "models", models)
	return f
}

func (s *side) access(args fields, dir string) fields {
	f := templateFields(args)
	tidyAccess(f, path.Join(s.Dir, dir))
	return f
}

func (s *side) tool(t *plan.Tool) fields {
	f := fields{string(t.Action.Kind): s.action(&t.Action, t.Dir)}
	put(f, "description", t.Description)
	putAll(f, "parameters", schemaFields(t.Parameters))
	put(f, "timeout", t.Timeout)
	put(f, "concurrency", t.Concurrency)
	put(f, "approve", code(t.Approve))
	return f
}

func (s *side) node(n *plan.Node) fields {
	f := fields{}
	if n.Action != nil {
		f[string(n.Action.Kind)] = s.action(n.Action, "")
	}
	put(f, "description", n.Description)
	put(f, "if", code(n.If))
	put(f, "foreach", code(n.Foreach))
	put(f, "concurrency", n.Concurrency)
	put(f, "enough", n.Enough)
	put(f, "timeout", n.Timeout)
	put(f, "expect", code(n.Expect))
	putAll(f, "returns", schemaFields(n.Returns))
	putAll(f, "set", templateFields(n.Set))
	putAll(f, "reset", asSet(n.Reset))
	putAll(f, "undoes", asSet(n.Undoes))
	if r := n.Retry; r != nil {
		f["retry"] = fields{"max_attempts": r.MaxAttempts, "delay": r.Delay, "factor": r.Factor, "max_delay": r.MaxDelay, "jitter": r.Jitter, "errors": asSet(r.Errors)}
	}
	if b := n.Breaker; b != nil {
		f["breaker"] = fields{"threshold": b.Threshold, "reset": b.Reset}
	}
	if n.Next != nil {
		f["next"] = edge(n.Next)
	}
	// In `finally`, a node without a fallback goes on to its `next`, and one with `fail` does not.
	if n.Fallback != nil && (!onlyFails(n.Fallback) || s.inFinally[n.Name]) {
		f["fallback"] = edge(n.Fallback)
	}
	if n.Core {
		f["tier"] = "core"
	}
	if n.NoRepair {
		f["repair"] = false
	}
	return f
}

func onlyFails(e *plan.Edge) bool {
	return e.Choose == "" && len(e.Routes) == 1 && slices.Equal(e.Routes[0].To, []string{plan.ToFail})
}

func edge(e *plan.Edge) routes {
	sorted := each(e.Routes, func(r plan.Route) plan.Route { return plan.Route{When: r.When, To: slices.Sorted(slices.Values(r.To))} })
	if e.Choose != "" {
		slices.SortFunc(sorted, func(a, b plan.Route) int { return slices.Compare(a.To, b.To) })
	}
	return routes{Choose: e.Choose, Routes: sorted}
}

// action takes the way to the shared file that defines it, if there is one.
func (s *side) action(a *plan.Action, dir string) any {
	args, folder := templateFields(a.Args), path.Join(s.Dir, dir)
	switch a.Kind {
	case plan.HTTP:
		tidyRequest(args, folder)
	case plan.Exec:
		tidyProgram(args, folder)
	case plan.LLM:
		dropDefaults(args, fields{"max_turns": 10, "last_turn": "fail", "stream": false})
		dropEmpty(args, "fallback_models", "attachments", "tools", "params")
	case plan.MCP:
		if args["command"] != nil {
			tidyProgram(args, folder)
		}
		tidyAccess(args, folder)
		dropDefaults(args, fields{"shared": false})
		dropEmpty(args, "args")
		sortSets(args, "tools")
	case plan.Subgraph:
		delete(args, "file")
		args["name"] = s.plan.Graphs[a.Graph].Name
		dropEmpty(args, "inputs")
	case plan.Interrupt:
		dropDefaults(args, fields{"form": false})
	case plan.Wait:
		text, _ := args["duration"].(string)
		if duration, err := time.ParseDuration(text); err == nil {
			return plan.Duration(duration)
		}
		if moment, ok := expression.ParseMoment(text); ok {
			return moment.Format(time.RFC3339Nano)
		}
		return args["duration"]
	case plan.Fail:
		return args["message"]
	case plan.Result:
		return args["value"]
	case plan.Exit:
		return true
	}
	return args
}

func tidyRequest(args fields, folder string) {
	switch method := args["method"].(type) {
	case string:
		args["method"] = strings.ToUpper(method)
	case nil:
		args["method"] = "GET"
		if args["body"] != nil || slices.ContainsFunc([]string{"json", "form", "body_file", "files"}, func(key string) bool { return has(args, key) }) {
			args["method"] = "POST"
		}
	}
	tidyHeaders(args)
	dropDefaults(args, fields{"redirects": true})
	dropEmpty(args, "query", "ok")
	sortSets(args, "ok")
	// Only a path that is written out starts at the file's folder.
	if file, ok := args["body_file"].(string); ok {
		args["body_file"] = fromFolder(folder, file)
	}
	files, _ := args["files"].(fields)
	for field, file := range files {
		if file, ok := file.(string); ok {
			files[field] = fromFolder(folder, file)
		}
	}
}

// tidyProgram makes `dir` the folder in which the program runs, from that of the main graph.
func tidyProgram(args fields, folder string) {
	switch dir := args["dir"].(type) {
	case nil:
		args["dir"] = cmp.Or(folder, ".")
	case string:
		args["dir"] = fromFolder(folder, dir)
	default:
		if folder != "" && folder != "." {
			args["dir (from)"] = folder
		}
	}
	dropDefaults(args, fields{"dir": "."})
	dropEmpty(args, "env", "ok")
	sortSets(args, "ok")
}

func fromFolder(folder, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(".", folder, name)
}

func tidyAccess(args fields, folder string) {
	tidyHeaders(args)
	auth, _ := args["auth"].(fields)
	oauth, _ := auth["oauth2"].(fields)
	dropEmpty(oauth, "scopes", "params")
	sortSets(oauth, "scopes")
	login, _ := auth["login"].(fields)
	if program, ok := login["exec"].(fields); ok {
		tidyProgram(program, folder)
	}
	if request, ok := login["http"].(fields); ok {
		tidyRequest(request, folder)
	}
}

func tidyHeaders(args fields) {
	if written, ok := args["headers"].(fields); ok {
		headers := fields{}
		for name, value := range written {
			headers[textproto.CanonicalMIMEHeaderKey(name)] = value
		}
		if len(headers) == len(written) { // or else two differ only in case, and neither may hide the other
			args["headers"] = headers
		}
	}
	dropEmpty(args, "headers")
}

func has(f fields, key string) bool {
	_, ok := f[key]
	return ok
}

func dropDefaults(args, defaults fields) {
	for key, value := range defaults {
		if args[key] == value {
			delete(args, key)
		}
	}
}

func dropEmpty(args fields, keys ...string) {
	for _, key := range keys {
		if has(args, key) && (same(args[key], fields{}) || same(args[key], []any{})) {
			delete(args, key)
		}
	}
}

func sortSets(args fields, keys ...string) {
	for _, key := range keys {
		if list, ok := args[key].([]any); ok {
			args[key] = asSet(list)
		}
	}
}
