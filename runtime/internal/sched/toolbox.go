package sched

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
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

	made    map[string]int // counts the calls that are alike
	uses    []toolUse      // of the turn under way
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

// hasExit reports whether one of the calls is of a tool with `exit`.
func (b *toolbox) hasExit(calls []chat.ToolCall) bool {
	return slices.ContainsFunc(calls, func(call chat.ToolCall) bool {
		t, known := b.byName[call.Name]
		return known && t.Action.Kind == plan.Exit
	})
}

func (b *toolbox) use(m *Machine, asked []chat.ToolCall) {
	c := b.conversation
	b.uses, b.pending = make([]toolUse, len(asked)), len(asked)
	for i := range b.uses {
		u := &b.uses[i]
		u.box, u.asked = b, asked[i]
		u.label = ToolLabel + chat.ToolName(u.asked.Name)
		o := order{job: c.job, owner: u, label: u.label, byValue: b.identify(u)}
		if v := c.job.visit; m.program.semantics >= expression.Semantics2 {
			v.toolCalls++
			u.number, o.callNumber, o.part = v.toolCalls, v.toolCalls, o.byValue
		} else {
			o.part = fmt.Sprintf("turn %d, call %d, %s", c.turn, i, u.label)
		}
		u.start(m, o)
	}
}

// identify names a call by its tool, its arguments and how many like it came
// before. A model that a later walk asks again may make it in another turn.
func (b *toolbox) identify(u *toolUse) string {
	args, err := jsonvalue.Parse([]byte(u.asked.Arguments))
	if err != nil {
		args = u.asked.Arguments
	}
	name := u.label + " " + digestOf([]any{args})
	if b.made == nil {
		b.made = map[string]int{}
	}
	b.made[name]++
	return fmt.Sprintf("%s.%d", name, b.made[name])
}

// What a model is told of a call of a tool with `exit`.
const (
	exitTaken  = "Done."
	exitPassed = "Not done: an earlier call has already ended your turn."
)

// endTurn hands the replies to the conversation in the order asked for, however they were timed.
func (b *toolbox) endTurn(m *Machine) {
	c := b.conversation
	var exit *toolUse
	for i := range b.uses {
		used := &b.uses[i]
		switch {
		case used.exits() && exit == nil:
			exit = used
		case used.exits():
			used.result = exitPassed
		}
		c.messages = append(c.messages, chat.ToolResult(used.asked, used.result))
		used.addEntries(&c.entries)
		if used.failure != nil {
			c.entries.Failures = append(c.entries.Failures, used.failure)
		}
	}
	b.uses = nil
	c.toolsEnded(m, exit)
}
