package check

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/internal/openapi"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// APIEntry is something that a document has at a place in a graph.
type APIEntry struct {
	Name                string
	Detail, Description string
	Values              []string
}

// APIEntries is the method of that name of the compiler's Result.
func APIEntries(tree *dsl.Graph, outside Outside, place []string) []APIEntry {
	if len(place) == 2 && place[0] == "services" {
		return componentEntries(tree, outside, place[1])
	}
	if len(place) < 3 {
		return nil
	}
	p := &pass{tree: tree, outside: outside, documented: newDocumented(true)}
	p.services = declare(tree.Services, func(service *dsl.Service) string { return service.Name.Text })
	var action *dsl.Action
	for _, n := range tree.Nodes {
		if place[0] == "nodes" && n.Name.Text == place[1] && (place[2] != "result" || n.Returns == nil) {
			action = n.Action
		}
	}
	for _, tool := range tree.Tools {
		if place[0] == "tools" && tool.Name.Text == place[1] {
			action = tool.Action
		}
	}
	if action == nil {
		return nil
	}
	c := p.callOf(actionUse{kind: plan.ActionKind(action.Kind.Text), args: action.Args})
	switch {
	case c == nil:
		return nil
	case place[2] == "result":
		bodies, _ := c.replies()
		return fieldEntries(fieldsAt(bodies, place[3:]))
	}
	return c.entries(place[3:])
}

func componentEntries(tree *dsl.Graph, outside Outside, service string) []APIEntry {
	i := slices.IndexFunc(tree.Services, func(s *dsl.Service) bool { return s.Name.Text == service && s.OpenAPI.Text != "" })
	if i < 0 {
		return nil
	}
	document, err := outside.Document(tree.Services[i].OpenAPI)
	if err != nil {
		return nil
	}
	var list []APIEntry
	for _, name := range document.Components() {
		list = append(list, APIEntry{Name: name, Description: document.Description(name)})
	}
	return list
}

// entries takes a place inside the call's arguments.
func (c *call) entries(place []string) []APIEntry {
	var list []APIEntry
	switch {
	case len(place) == 2 && place[0] == "url":
		parts, _ := expression.Split(place[1])
		start := &dsl.Value{Scalar: place[1], Exprs: make([]*dsl.Expr, len(parts))}
		for _, sequel := range c.document.Sequels(c.base, outline(start)) {
			entry := APIEntry{Name: sequel.Rest, Detail: strings.Join(sequel.Path.Methods(), ", ")}
			for _, op := range sequel.Path.Operations {
				entry.Description += op.Method + ": " + op.Summary + "\n\n"
			}
			list = append(list, entry)
		}
	case len(place) == 1 && place[0] == "method" && c.route.Path != nil:
		for _, op := range c.route.Path.Operations {
			list = append(list, APIEntry{Name: op.Method, Detail: op.Summary, Description: described(op.Description, op.Deprecated)})
		}
	case c.operation == nil:
	case len(place) == 0:
		op := c.operation
		list = append(list, APIEntry{Name: op.String(), Description: described(op.Summary+"\n\n"+op.Description, op.Deprecated)})
	case len(place) == 1 && place[0] == "query":
		return fieldEntries(c.parameters("query"))
	case len(place) == 1 && place[0] == "headers":
		return fieldEntries(c.parameters("header"))
	case slices.Contains([]string{"json", "form", "files"}, place[0]):
		if media := c.bodyMedia(place[0]); media != nil {
			fields := fieldsAt([]*openapi.Schema{media.Schema}, place[1:])
			return fieldEntries(slices.DeleteFunc(fields, func(f openapi.Field) bool { return f.ReadOnly }))
		}
	}
	return list
}

// fieldsAt lists the fields of all that a path of names may lead to, through arrays and choices.
func fieldsAt(schemas []*openapi.Schema, path []string) []openapi.Field {
	var fields []openapi.Field
	seen := map[*openapi.Schema]bool{}
	for i := 0; i < len(schemas); i++ { // it grows meanwhile
		for _, s := range schemas[i].Alternatives() {
			if seen[s] {
				continue
			}
			if seen[s], fields = true, append(fields, s.Fields...); s.Items != nil {
				schemas = append(slices.Clip(schemas), s.Items)
			}
		}
	}
	if len(path) == 0 {
		return fields
	}
	var inner []*openapi.Schema
	for _, f := range fields {
		if f.Name == path[0] {
			inner = append(inner, f.Schema)
		}
	}
	return fieldsAt(inner, path[1:])
}

func fieldEntries(fields []openapi.Field) []APIEntry {
	var list []APIEntry
	for _, f := range fields {
		detail := expression.TypeOf(f.Schema.JSON(false)).String()
		if f.Required {
			detail += ", required"
		}
		scalars, _ := scalarsOf(f.Schema)
		list = append(list, APIEntry{f.Name, detail, described(f.Description, f.Deprecated), membersOf(scalars...)})
	}
	return list
}

func described(description string, deprecated bool) string {
	if deprecated {
		return "Deprecated.\n\n" + description
	}
	return description
}
