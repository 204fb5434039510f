package sched

// An `llm` node is a conversation: turns, in each of which one model answers and
// then its tool calls run side by side. Every request is a call of its own, so
// the journal has each, and neither a resume nor a repair repeats one that ended.
//
// A turn goes first to the model that answered the turn before, and then to the
// others in order. So an overloaded primary is waited for once, not on every turn.

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/runtime/internal/state"
)

const defaultMaxTurns = 10

type conversation struct {
	order
	action   *plan.Action
	request  expression.Prepared
	models   []chat.Model
	media    []string
	maxTurns int
	toolbox  toolbox

	// From the turns that are over.
	turn     int
	messages []any
	speakers []int // the model of each turn
	usage    chat.Usage
	entries  state.Record // the failures and dead letters of models and tools
	favoured int          // the model that answered last

	// From the turn under way.
	latest  *call // to a model, or to a server for its tools
	untried []int // models, of which the first has the request
	passed  []*state.Entry
	calling outcome // of the reply whose tool calls are under way
}

func newConversation(o order, action *plan.Action, request expression.Prepared) (operation, error) {
	args, _ := request.Value.(map[string]any)
	c := &conversation{order: o, action: action, request: request, maxTurns: defaultMaxTurns}
	c.toolbox.conversation = c
	if given := args["max_turns"]; given != nil {
		if c.maxTurns, _ = given.(int); c.maxTurns < 1 {
			return nil, fmt.Errorf("`max_turns` is %s, not a whole number above 0", excerpt(given))
		}
	}
	var err error
	if c.media, err = chat.Media(args); err != nil {
		return nil, err
	}
	if c.models, err = chat.Models(args); err != nil {
		return nil, err
	}
	for _, model := range c.models {
		if c.frame().graph.providers[model.Provider] == nil {
			return nil, fmt.Errorf("`providers` has no `%.80s`, which the model `%.160s` names", model.Provider, model)
		}
	}
	return c, nil
}

func (c *conversation) addEntries(record *state.Record) {
	record.Failures = append(append(record.Failures, c.entries.Failures...), c.passed...)
	record.DeadLetters = append(record.DeadLetters, c.entries.DeadLetters...)
	for i := range c.toolbox.uses {
		c.toolbox.uses[i].addEntries(record)
	}
}

func (c *conversation) cancel(m *Machine) {
	c.cancelled = true
	if c.latest != nil {
		c.latest.cancel(m)
	}
	for i := range c.toolbox.uses {
		c.toolbox.uses[i].cancel(m)
	}
}

// start goes on from the turn that failed, if one did.
func (c *conversation) start(m *Machine) {
	if !c.toolbox.open(m) {
		return
	}
	c.untried, c.passed = []int{c.favoured}, nil
	for i := range c.models {
		if i != c.favoured {
			c.untried = append(c.untried, i)
		}
	}
	c.ask(m)
}

func (c *conversation) ask(m *Machine) {
	j, n, index := c.job, c.job.visit.node, c.untried[0]
	model := c.models[index]
	p := j.visit.frame.graph.providers[model.Provider]
	request := &call{action: c.action, order: order{
		job: j, owner: c, label: model.String(), part: fmt.Sprintf("turn %d, model %d", c.turn, index),
		retry: c.retry, timeout: c.timeout, breaker: c.breaker,
	}}
	c.latest = request
	endpoint, err := p.args.prepare(&j.scope)
	turns, foreign := c.turnsFor(index)
	settings := p.Models[model.Name]
	more := map[string]any{
		chat.ArgModel: index, chat.ArgTurns: turns, chat.ArgOffered: c.toolbox.offered, chat.ArgReturns: n.Returns, chat.ArgModelParams: settings.Params,
	}
	if settings.Structured != "" {
		more[chat.ArgStructured] = settings.Structured
	}
	if text := c.toolbox.instructions; text != "" {
		more[chat.ArgInstructions] = text
	}
	if c.mustAnswer() {
		more[chat.ArgLastTurn] = true
	}
	if foreign != nil {
		more[chat.ArgForeign] = foreign
	}
	request.request = withArguments(c.request.With(chat.ArgProvider, endpoint), more)
	if err != nil {
		request.refusal = expressionFault(fmt.Errorf("in `providers.%s`: %w", p.Name, err))
	}
	if accepts, declared := p.Accepts[model.Name]; declared {
		if i := slices.IndexFunc(c.media, func(media string) bool { return !chat.Accepts(accepts, media) }); i >= 0 {
			message := fmt.Sprintf("it accepts [%s], and not %.80s", strings.Join(accepts, ", "), c.media[i])
			request.refusal = &event.Fault{Code: event.UnsupportedMedia, Message: message}
		}
	}
	request.start(m)
}

// turnsFor gives a model the conversation so far, without the reasoning of other models.
// Foreign has the indexes of their turns.
func (c *conversation) turnsFor(model int) (turns, foreign []any) {
	if !slices.ContainsFunc(c.speakers, func(speaker int) bool { return speaker != model }) {
		return slices.Clip(c.messages), nil
	}
	turns, speakers := slices.Clone(c.messages), c.speakers
	for i, message := range turns {
		if len(chat.ToolCalls(message)) == 0 {
			continue
		}
		if speakers[0] != model {
			turns[i], foreign = chat.WithoutReasoning(message), append(foreign, i)
		}
		speakers = speakers[1:]
	}
	return turns, foreign
}

// withArguments adds values that hold no expression to a request.
func withArguments(request expression.Prepared, more map[string]any) expression.Prepared {
	args := maps.Clone(request.Value.(map[string]any))
	for key, value := range more { // any order gives the same map
		if fields, isObject := value.(map[string]any); !isObject || fields != nil {
			args[key] = value
		}
	}
	request.Value = args
	return request
}

func (c *conversation) onLastTurn() bool { return c.turn+1 >= c.maxTurns }

// mustAnswer reports whether the model is told to do without tools now.
func (c *conversation) mustAnswer() bool {
	return c.onLastTurn() && len(c.toolbox.offered) > 0 && c.request.Value.(map[string]any)["last_turn"] == "answer"
}

func (c *conversation) outOfTurns() *event.Fault {
	return &event.Fault{Code: event.Model, Message: fmt.Sprintf("it still calls tools on the last of its %d turns (`max_turns`)", c.maxTurns)}
}

func (c *conversation) judge(o *outcome) {
	switch calls := chat.ToolCalls(o.result); {
	case len(calls) == 0:
		final := c.final(*o)
		c.owner.judge(&final)
		o.fault = final.fault
	case c.onLastTurn() && !c.toolbox.hasExit(calls):
		o.fault = c.outOfTurns()
	}
}

// final turns the outcome of the last request into the node's.
func (c *conversation) final(o outcome) outcome {
	o.meta = c.meta(c.usage.Plus(o.meta["usage"]), append(slices.Clip(c.messages), o.result), nil)
	n := c.job.visit.node
	o.result, _ = n.parsed(chat.Answer(o.result, n.Returns, n.semantics)) // the judge has the error
	return o
}

// meta has the fields that later releases added only if the node names them.
func (c *conversation) meta(usage chat.Usage, messages []any, exit *toolUse) map[string]any {
	meta := map[string]any{"model": c.models[c.untried[0]].String(), "usage": usage.JSON(), "messages": messages}
	added := map[string]any{"cut_short": c.mustAnswer()}
	if exit != nil {
		added["exit"], added["args"] = exit.tool.Name, exit.args
	}
	for _, field := range c.job.visit.node.addedMeta {
		meta[field] = added[field]
	}
	return meta
}

// toolsEnded goes on to the next turn, unless a call has ended the node.
func (c *conversation) toolsEnded(m *Machine, exit *toolUse) {
	o := outcome{attempts: c.calling.attempts, at: c.calling.at}
	switch {
	case exit != nil:
		o.result, o.meta = chat.Answer(c.calling.result, nil, c.job.visit.node.semantics), c.meta(c.usage, slices.Clip(c.messages), exit)
		c.owner.judge(&o)
	case c.onLastTurn(): // its exit was refused
		o.fault = c.outOfTurns()
	default:
		c.turn++
		c.start(m)
		return
	}
	c.turn++ // for a resume to go on from, if the node has failed
	c.end(m, o)
}

func (c *conversation) operationEnded(m *Machine, o outcome) {
	if o.fault != nil {
		c.modelFailed(m, o)
		return
	}
	calls := chat.ToolCalls(o.result)
	if len(calls) == 0 {
		c.end(m, c.final(o))
		return
	}
	c.favoured, c.usage, c.messages = c.untried[0], c.usage.Plus(o.meta["usage"]), append(c.messages, o.result)
	c.speakers, c.entries.Failures, c.passed = append(c.speakers, c.favoured), append(c.entries.Failures, c.passed...), nil
	c.calling = o
	c.toolbox.use(m, calls)
}

func (c *conversation) modelFailed(m *Machine, o outcome) {
	label := c.models[c.untried[0]].String()
	if o.fault.Code == event.Budget { // it is as spent for every other model
		c.end(m, o)
		return
	}
	o = o.blaming("model `" + label + "`")
	if c.untried = c.untried[1:]; len(c.untried) == 0 {
		c.end(m, o)
		return
	}
	c.passed = append(c.passed, c.noteFailure(m, label, o))
	c.ask(m)
}

// noteFailure records a model or tool that failed without failing the node.
func (c *conversation) noteFailure(m *Machine, label string, o outcome) *state.Entry {
	v := c.job.visit
	if o.at.IsZero() {
		o.at = m.now
	}
	entry := v.entry(c.job, o)
	e := c.job.emit(m, event.PartFailed)
	e.Label, e.Failure = label, v.frame.qualified(entry)
	return entry
}

// blaming says in a fault's message which part of the node it is about.
func (o outcome) blaming(part string) outcome {
	fault := *o.fault
	fault.Message = part + ": " + fault.Message
	o.fault = &fault
	return o
}
