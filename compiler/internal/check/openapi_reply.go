package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/internal/openapi"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// documented is what a pass has worked out from OpenAPI documents.
type documented struct {
	// trustsDocuments is set in the pass that takes its types from them.
	trustsDocuments bool
	// namesDocuments is set if any service has one, used or not.
	namesDocuments bool
	knownRoutes    map[routeKey]openapi.Route
	replyTypes     map[string]replyType // by the addresses of their schemas
	requestTypes   map[*openapi.Schema]*expression.Type
}

func newDocumented(trusts bool) documented {
	return documented{
		trustsDocuments: trusts, knownRoutes: map[routeKey]openapi.Route{},
		replyTypes: map[string]replyType{}, requestTypes: map[*openapi.Schema]*expression.Type{},
	}
}

type replyType struct {
	json map[string]any
	t    *expression.Type
}

// replies lists the bodies with which a call can succeed. It is not complete if the document leaves some out.
func (c *call) replies() (bodies []*openapi.Schema, complete bool) {
	mode, _ := constantText(c.args.Field("read"))
	if c.operation == nil || c.method == "HEAD" || mode != "" && mode != "json" {
		return nil, false
	}
	all := c.operation.Details().Replies
	statuses := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(status string) bool { return !strings.HasPrefix(status, "2") })
	if len(statuses) == 0 {
		return nil, false
	}
	for _, status := range items(c.args.Field("ok")) {
		statuses = append(statuses, jsonvalue.Text(status.Scalar))
	}
	redirects := c.args.Field("redirects")
	complete = redirects == nil || redirects.Scalar != false
	for _, status := range statuses {
		var content openapi.Content
		for _, key := range []string{status, status[:min(len(status), 1)] + "XX", "DEFAULT"} {
			var listed bool
			if content, listed = all[key]; listed {
				break
			}
		}
		switch body := c.replyBody(content, mode); {
		case status == "204" || status == "205":
			bodies = append(bodies, emptyBody)
		case body == nil && strings.HasPrefix(status, "2"):
			return nil, false
		case body == nil:
			complete = false
		case !slices.Contains(bodies, body):
			bodies = append(bodies, body)
		}
	}
	return bodies, complete
}

var (
	emptyBody = &openapi.Schema{Types: []string{"null"}}
	textBody  = &openapi.Schema{Types: []string{"string"}}
)

// replyBody gives the schema of the media type that the call asks for, or nil.
func (c *call) replyBody(content openapi.Content, mode string) *openapi.Schema {
	media := content.JSON()
	if media == nil && len(content) == 1 {
		media = &content[0]
	}
	if header := c.sentHeader("Accept"); header != nil {
		accept := openapi.MediaType(outline(header))
		if asked := content.Find(accept); asked != nil {
			media = asked
		} else if !strings.HasSuffix(accept, "json") && accept != "*/*" {
			return nil
		}
	}
	switch {
	case media == nil:
	case openapi.Content{*media}.JSON() != nil:
		return media.Schema
	case strings.HasPrefix(media.Type, "text/") && mode == "":
		return textBody
	}
	return nil
}

// typeReply gives a node's result the type that its service's document says, if it says one.
func (p *pass) typeReply(n *node) *expression.Type {
	if !p.trustsDocuments || n.Action == nil {
		return nil
	}
	c := p.callOf(actionUse{kind: n.kind, args: n.Action.Args, owner: owner{node: n}})
	if c == nil {
		return nil
	}
	bodies, complete := c.replies()
	if bodies == nil {
		return nil
	}
	var key strings.Builder
	for _, body := range bodies {
		fmt.Fprintf(&key, "%p", body)
	}
	known, ok := p.replyTypes[key.String()]
	if !ok {
		whole := bodies[0]
		if len(bodies) > 1 {
			whole = &openapi.Schema{Choices: bodies}
		}
		known.json = whole.JSON(true)
		known.t = expression.TypeOf(known.json)
		p.replyTypes[key.String()] = known
	}
	// The analysis of values cannot tell that a test of `meta.status` picks one of several bodies.
	if n.partlyDocumented = !complete; complete && len(bodies) == 1 {
		n.reply = known.json
	}
	return known.t
}

// componentMark ends the title of a schema that has come from a document.
const componentMark = " (OpenAPI)"

// ComponentSchema is what a name such as `crm.Customer` stands for.
func ComponentSchema(name string, component *openapi.Schema) map[string]any {
	schema := component.JSON(false)
	schema["title"] = name + componentMark
	return schema
}

// declaredType is the type of a schema in the graph. Unless documents are trusted, a
// component may have fields that it does not list, as it may in the run.
func (p *pass) declaredType(schema map[string]any) *expression.Type {
	if !p.trustsDocuments && p.namesDocuments {
		schema, _ = withOpenComponents(schema, false).(map[string]any)
	}
	return expression.TypeOf(schema)
}

func withOpenComponents(value any, inComponent bool) any {
	switch value := value.(type) {
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = withOpenComponents(item, inComponent)
		}
		return copied
	case map[string]any:
		title, _ := value["title"].(string)
		inComponent = inComponent || strings.HasSuffix(title, componentMark)
		copied := make(map[string]any, len(value))
		for key, inner := range value {
			copied[key] = withOpenComponents(inner, inComponent)
		}
		// In `properties` itself, a field named `type` has a mapping for its value.
		if _, isName := value["type"].(map[string]any); inComponent && !isName && value["type"] != nil && value["properties"] != nil && value["additionalProperties"] == nil {
			copied["additionalProperties"] = true
		}
		return copied
	}
	return value
}
