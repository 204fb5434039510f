package server

// Whoever may start a run gives its inputs. Where those decide which host is
// called or which program starts, the caller borrows the server's reach. This
// follows inputs through state keys, items and subgraphs, but not through what
// an action returns.

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
)

// opening is a node, tool or provider in which inputs choose something.
type opening struct{ user, what string }

// callerData has the names that a caller decides, such as "inputs.api", and their roots.
type callerData map[string]bool

func (data callerData) add(root, field string) { data[root], data[root+"."+field] = true, true }

func openings(p *plan.Plan) (found []opening) {
	all := make([]callerData, len(p.Graphs))
	for i := range all {
		all[i] = callerData{}
	}
	for _, input := range p.Main().Inputs {
		if input.Schema["enum"] == nil && input.Schema["const"] == nil {
			all[0].add("inputs", input.Name)
		}
	}
	for i, g := range p.Graphs { // a subgraph stands after all that use it
		data := all[i]
		data.spread(g)
		look := func(user string, args object) {
			if i > 0 {
				user = g.Name + "/" + user
			}
			auth := objectIn(args, "auth")
			login := objectIn(auth, "login")
			addresses := []any{args["base_url"], objectIn(auth, "oauth2")["token_url"], objectIn(login, "http")["url"]}
			if args["service"] == nil { // a call cannot leave its service's origin
				addresses = append(addresses, args["url"])
			}
			if slices.ContainsFunc(append(addresses, attachmentURLs(args["attachments"])...), data.choosesHost) {
				found = append(found, opening{user, "a URL's host"})
			}
			if data.choosesProgram(args["command"]) || data.choosesProgram(objectIn(login, "exec")["command"]) {
				found = append(found, opening{user, "a program"})
			}
		}
		for _, n := range g.Nodes {
			if n.Action == nil {
				continue
			}
			data["item"] = data.reachesExpression(n.Foreach)
			if look(n.Name, n.Action.Args); n.Action.Kind == plan.Subgraph {
				data.passOn(n.Action.Args["inputs"], p.Graphs[n.Action.Graph], all[n.Action.Graph])
			}
		}
		data["args"] = true // a prompt can talk a model into any arguments
		for _, tool := range g.Tools {
			if look(tool.Name, tool.Action.Args); tool.Action.Kind == plan.Subgraph {
				data.passOn(tool.Action.Args["inputs"], p.Graphs[tool.Action.Graph], all[tool.Action.Graph])
			}
		}
		for _, provider := range g.Providers {
			look(provider.Name, provider.Args)
		}
	}
	return found
}

// attachmentURLs are templates that may give a document's URL, which graphc fetches for the model.
func attachmentURLs(attachments any) (urls []any) {
	items, isList := attachments.([]any)
	if !isList {
		return []any{attachments}
	}
	for _, item := range items {
		if fields, isObject := item.(object); isObject {
			item = fields["url"]
		}
		urls = append(urls, item)
	}
	return urls
}

func objectIn(fields object, key string) object {
	inner, _ := fields[key].(object)
	return inner
}

func (data callerData) choosesProgram(command any) bool {
	if words, isList := command.([]any); isList && len(words) > 0 {
		command = words[0]
	}
	return data.reachesTemplate(command)
}

// spread adds the state keys that are set from what a caller decides.
func (data callerData) spread(g *plan.Graph) {
	for known := -1; known != len(data); {
		known = len(data)
		for _, n := range g.Nodes {
			data["item"] = data.reachesExpression(n.Foreach)
			for key, template := range n.Set {
				if data.reachesTemplate(template) {
					data.add("state", key)
				}
			}
		}
	}
}

func (data callerData) passOn(inputs any, child *plan.Graph, inChild callerData) {
	for _, input := range child.Inputs {
		template := inputs
		if fields, ok := inputs.(object); ok {
			template = fields[input.Name]
		}
		if data.reachesTemplate(template) {
			inChild.add("inputs", input.Name)
		}
	}
}

// choosesHost looks at the expressions that come before a URL's path.
func (data callerData) choosesHost(template any) bool {
	text, _ := template.(string)
	parts, _ := expression.Split(text) // a plan's templates parse
	for _, part := range parts {
		source := text[part.Start:part.End]
		if part.IsExpr && data.reachesExpression(source) {
			return true
		}
		if !part.IsExpr && strings.ContainsAny(strings.Replace(source, "://", "", 1), "/?#") {
			break
		}
	}
	return false
}

func (data callerData) reachesTemplate(template any) bool {
	switch template := template.(type) {
	case string:
		parts, _ := expression.Split(template)
		return slices.ContainsFunc(parts, func(part expression.Part) bool {
			return part.IsExpr && data.reachesExpression(template[part.Start:part.End])
		})
	case []any:
		return slices.ContainsFunc(template, data.reachesTemplate)
	case object:
		for _, field := range template {
			if data.reachesTemplate(field) {
				return true
			}
		}
	}
	return false
}

func (data callerData) reachesExpression(source string) bool {
	parsed, err := expression.Parse(source)
	return err == nil && slices.ContainsFunc(parsed.Reads(), func(read expression.Read) bool {
		if read.Field != "" && (read.Name == "inputs" || read.Name == "state") {
			return data[read.Name+"."+read.Field]
		}
		return data[read.Name]
	})
}
