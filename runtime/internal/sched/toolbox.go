package sched

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/runtime/internal/state"
	"github.com/graphc/graphc/schema"
)

// The labels of a tool's call, and of the question which tools an MCP server has, start with these.
const (
	ToolLabel   = "tool "
	ServerLabel = "server "
)

// The call of an MCP server's tool has these beside the server's arguments.
const (
	ArgTool      = "tool"
	ArgArguments = "arguments"
)

// MetaInstructions stands in the meta of a server's list of tools, if the server has any.
const MetaInstructions = "instructions"

// toolbox is the tools of one conversation.
type toolbox struct {
	conversation *conversation
	opened       int   // how many of the node's `tools` are in it
	offered      []any // as the model is told of them
	byName       map[string]offer
	instructions string // what its MCP servers ask a model to know

	uses    []toolUse // of the turn under way
	pending int
}

// offer is a tool under the name that the model knows.
type offer struct {
	*tool
	remote     string // its name on an MCP server
	parameters map[string]any
	schema     *schema.Schema
}

// open reports whether every tool is known. If not, it has asked a server for
// its tools, and starts the conversation again once it has the answer.
func (b *toolbox) open(m *Machine) bool {
	j := b.conversation.job
	for n := j.visit.node; b.opened < len(n.tools); b.opened++ {
		t := n.tools[b.opened]
		if t.Action.Kind != plan.MCP {
			b.add(t.Name, t.Description, offer{t, "", t.Parameters, t.parameters})
			continue
		}
		label := ServerLabel + t.Name
		listing := &call{action: &t.Action, order: order{job: j, owner: b, label: label, part: label, retry: n.Retry, timeout: t.Timeout, dir: t.Dir}}
		b.conversation.latest = listing
		var err error
		if listing.request, err = t.args.prepare(&toolScope{scope: &j.scope}); err != nil {
			listing.refusal = expressionFault(err)
		}
		listing.start(m)
		return false
	}
	return true
}

func (b *toolbox) add(name, description string, o offer) {
	if b.byName == nil {
		b.byName = map[string]offer{}
	}
	known := chat.ToolName(name)
	for suffix := 2; b.byName[known].tool != nil; suffix++ {
		known = fmt.Sprintf("%.58s_%d", chat.ToolName(name), suffix)
	}
	b.byName[known], b.offered = o, append(b.offered, chat.Offer(known, description, o.parameters))
}

func (b *toolbox) judge(*outcome) {}

// operationEnded takes a server's list. Without it the model would answer as if it
// had no such tools, so the node fails.
func (b *toolbox) operationEnded(m *Machine, o outcome) {
	j := b.conversation.job
	server := j.visit.node.tools[b.opened]
	if o.fault != nil {
		b.conversation.end(m, o.blaming("MCP server `"+server.Name+"`"))
		return
	}
	listed, _ := o.result.([]any)
	for _, item := range listed {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		description, _ := fields["description"].(string)
		parameters, _ := fields["parameters"].(map[string]any)
		compiled, _ := schema.Compile(parameters) // the server checks what cannot be checked here
		b.add(name, description, offer{server, name, parameters, compiled})
	}
	if text, _ := o.meta[MetaInstructions].(string); text != "" {
		b.instructions += chat.Instructions(server.Name, text)
	}
	b.opened++
	b.conversation.start(m)
}

// toolUse is one call that a model asked for.
type toolUse struct {
	box       *toolbox
	asked     chat.ToolCall
	label     string
	operation operation
	result    any
	failure   *state.Entry
}

func (b *toolbox) use(m *Machine, asked []chat.ToolCall) {
	c := b.conversation
	b.uses, b.pending = make([]toolUse, len(asked)), len(asked)
	for i := range b.uses {
		u := &b.uses[i]
		u.box, u.asked = b, asked[i]
		u.label = ToolLabel + chat.ToolName(u.asked.Name)
		o := order{job: c.job, owner: u, label: u.label, part: fmt.Sprintf("turn %d, call %d, %s", c.turn, i, u.label)}
		if refusal := u.prepare(m, o); refusal != nil {
			refused := &call{order: o, refusal: refusal}
			refused.request.Value = u.asked.Arguments // for a repair to compare
			u.operation = refused
		}
		u.operation.start(m)
	}
}

// prepare makes the tool's operation, or says why there can be none.
func (u *toolUse) prepare(m *Machine, o order) *event.Fault {
	mistake := func(format string, args ...any) *event.Fault {
		return &event.Fault{Code: event.BadResult, Message: fmt.Sprintf(format, args...)}
	}
	t, known := u.box.byName[u.asked.Name]
	if !known {
		return mistake("there is no such tool; there are [%.300s]", strings.Join(slices.Sorted(maps.Keys(u.box.byName)), ", "))
	}
	args := map[string]any{}
	if text := strings.TrimSpace(u.asked.Arguments); text != "" {
		parsed, err := m.program.semantics.ParseJSON([]byte(text))
		if args, _ = parsed.(map[string]any); err != nil || args == nil {
			return mistake("the arguments are not a JSON object: %s", excerpt(text))
		}
	}
	if err := t.schema.Validate(args); err != nil {
		return mistake("the arguments do not match `parameters`: %v", err)
	}
	if t.remote == "" {
		fillDefaults(args, t.parameters)
	}
	request, err := t.args.prepare(&toolScope{&o.job.scope, args})
	switch {
	case err != nil:
		return expressionFault(fmt.Errorf("in `%s`: %w", t.Action.Kind, err))
	case t.Action.Kind == plan.MCP:
		request = withArguments(request, map[string]any{ArgTool: t.remote, ArgArguments: args})
	case t.Action.Kind == plan.Call && t.Action.Args["with"] == nil:
		request.Value = args
	}
	o.timeout, o.dir = t.Timeout, t.Dir
	u.operation, err = newOperation(m, o, &t.Action, request)
	if err != nil {
		return expressionFault(fmt.Errorf("in `%s`: %w", t.Action.Kind, err))
	}
	return nil
}

func fillDefaults(args, parameters map[string]any) {
	properties, _ := parameters["properties"].(map[string]any)
	for name, property := range properties { // any order gives the same map
		fields, _ := property.(map[string]any)
		if _, given := args[name]; !given && fields["default"] != nil {
			args[name] = fields["default"]
		}
	}
}

func (u *toolUse) judge(*outcome) {}

func (u *toolUse) operationEnded(m *Machine, o outcome) {
	b, c := u.box, u.box.conversation
	if u.result = o.result; o.fault != nil {
		u.result = map[string]any{"error": map[string]any{"code": string(o.fault.Code), "message": o.fault.Message}}
		u.failure = c.noteFailure(m, u.label, o.blaming("tool `"+strings.TrimPrefix(u.label, ToolLabel)+"`"))
	}
	if b.pending--; b.pending > 0 {
		return
	}
	for i := range b.uses { // in the order asked for, however they were timed
		used := &b.uses[i]
		c.messages = append(c.messages, chat.ToolResult(used.asked, used.result))
		used.operation.addEntries(&c.entries)
		if used.failure != nil {
			c.entries.Failures = append(c.entries.Failures, used.failure)
		}
	}
	b.uses = nil
	c.turn++
	c.start(m)
}

// toolScope adds `args`.
type toolScope struct {
	*scope
	args map[string]any
}

func (s *toolScope) Value(name string) any {
	if name == "args" {
		return s.args
	}
	return s.scope.Value(name)
}
