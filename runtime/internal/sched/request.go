package sched

import (
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// addPlanFacts tells an attempt what its rendered arguments cannot show.
func (c *call) addPlanFacts(m *Machine, a *Attempt) {
	a.HiddenSecrets = m.program.hiddenSecrets
	if c.label == "" {
		a.WantsMeta = c.job.visit.node.wantsMeta
	}
	if name := serverOf(c.action); name != "" {
		a.Dir = path.Join(a.Dir, c.frame().graph.tools[name].Dir)
	}
	if a.Kind != plan.HTTP {
		return
	}
	a.LiteralFiles = literalFiles(c.action.Args)
	if c.action.Args["read"] == "file" {
		a.Key = c.key(m)
	}
}

// wantsMeta gives the field of `meta` that a node has only if it asks for it,
// since a graph of the first release that stores all of `meta` does not expect it.
func wantsMeta(n *plan.Node) string {
	switch {
	case n.Action.Kind == plan.HTTP && n.Reads("meta", "url"):
		return "url"
	case n.Action.Kind == plan.Exec && (n.Action.Args["ok"] != nil || n.Reads("meta", "status")):
		return "status"
	}
	return ""
}

func literalFiles(args map[string]any) (fields []string) {
	if isLiteral(args["body_file"]) {
		return []string{""}
	}
	files, ok := args["files"].(map[string]any)
	if !ok {
		return nil
	}
	for _, field := range slices.Sorted(maps.Keys(files)) {
		if isLiteral(files[field]) {
			fields = append(fields, field)
		}
	}
	return fields
}

func isLiteral(template any) bool {
	text, ok := template.(string)
	if !ok {
		return false
	}
	parts, err := expression.Split(text)
	return err == nil && !slices.ContainsFunc(parts, func(part expression.Part) bool { return part.IsExpr })
}

// HTTPMethod is the method of a request with the arguments of `http`.
func HTTPMethod(args map[string]any) string {
	if given := args["method"]; given != nil {
		return strings.ToUpper(jsonvalue.Text(given))
	}
	hasBody := args["body"] != nil || slices.ContainsFunc([]string{"json", "form", "body_file", "files"}, func(name string) bool {
		_, given := args[name]
		return given
	})
	if hasBody {
		return http.MethodPost
	}
	return http.MethodGet
}

// IsWrite reports whether a request with this method may change something.
func IsWrite(method string) bool {
	return method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions
}

// spareWrite makes a fault final if it is of a write that the service has taken,
// and whose reply is not JSON. Another attempt would only write again.
func (j *job) spareWrite(o *outcome) {
	c, ok := j.operation.(*call)
	if !ok || c.action.Kind != plan.HTTP || j.visit.node.semantics < expression.Semantics2 {
		return
	}
	args, _ := c.request.Value.(map[string]any)
	_, isText := o.result.(string)
	isJSON := !isText && o.result != nil && args["read"] != "file"
	if isJSON || !IsWrite(HTTPMethod(args)) || o.fault.Status >= http.StatusBadRequest {
		return
	}
	o.fault.Final = true
	switch {
	case o.result == nil:
		o.fault.Message += "; the reply was empty"
	case args["read"] == nil:
		o.fault.Message += "; the reply is text: take it with `read: text` or `read: file`"
	}
}
