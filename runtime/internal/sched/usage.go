package sched

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
)

// spending is what counts against `limits.max_tokens` and `max_cost`.
type spending struct {
	tokens int
	cost   float64
	silent string // a model that has answered without counts, so that these are too low
}

func (s *spending) add(more spending) {
	s.tokens += more.tokens
	s.cost = roundCost(s.cost + more.cost)
	s.silent = cmp.Or(s.silent, more.silent)
}

// roundCost keeps a sum from depending on the order in which replies came.
func roundCost(cost float64) float64 { return math.Round(cost*1e12) / 1e12 }

// spent is the run's for the main graph, so that it lasts over every walk. A `finally` has its graph's.
func (f *frame) spent(m *Machine) *spending {
	if f.parent == nil {
		return &m.spent
	}
	return &f.spending
}

// noteUsage adds up what a model's reply took, as the meta of its attempt has it, and returns that.
func (c *call) noteUsage(m *Machine, o outcome) *event.Usage {
	meta := o.meta
	if meta["usage"] == nil {
		return nil
	}
	counts := chat.Usage{}.Plus(meta["usage"])
	prompt, completion := max(counts[0], 0), max(counts[1], 0)
	total := max(counts[2], prompt+completion)
	requests, _ := meta["requests"].(int) // an attempt may ask twice
	cached, _ := meta["cached_tokens"].(int)
	cached = min(max(cached, 0), prompt)

	reply := event.Usage{Requests: max(requests, 1), PromptTokens: prompt, CachedTokens: cached, CompletionTokens: completion, TotalTokens: total}
	spent := spending{tokens: total}
	if total == 0 && o.result != nil {
		spent.silent = c.label
	} else if price := c.price(); price != nil {
		// Some endpoints count thinking only in the total, and bill it as output.
		spent.cost = (float64(prompt-cached)*price.Input + float64(cached)*price.CachedInput + float64(total-prompt)*price.Output) / 1e6
		reply.Cost = new(roundCost(spent.cost))
	}
	if m.usage == nil {
		m.usage = map[string]event.Usage{}
	}
	m.usage[c.label] = m.usage[c.label].Plus(reply)
	for f := c.frame(); f != nil; f = f.parent {
		f.spent(m).add(spent)
	}
	return &reply
}

func (c *call) price() *plan.Price {
	provider, model, _ := strings.Cut(c.label, "/")
	return c.frame().graph.providers[provider].Models[model].Price
}

// overBudget says why a model may be asked no more, or is nil.
func (c *call) overBudget(m *Machine) *event.Fault {
	for f := c.frame(); f != nil; f = f.parent {
		var message string
		switch limits, spent := f.graph.Limits, f.spent(m); {
		case limits.MaxTokens > 0 && spent.tokens >= limits.MaxTokens:
			message = fmt.Sprintf("`%s` has used %d tokens, and its `limits.max_tokens` is %d", f.graph.Name, spent.tokens, limits.MaxTokens)
		case limits.MaxCost > 0 && spent.cost >= limits.MaxCost:
			message = fmt.Sprintf("`%s` has cost %s, and its `limits.max_cost` is %s", f.graph.Name, plainNumber(spent.cost), plainNumber(limits.MaxCost))
		case (limits.MaxTokens > 0 || limits.MaxCost > 0) && spent.silent != "":
			message = fmt.Sprintf("`%s` has answered without counts of tokens, so `%s` cannot be held to its budget", spent.silent, f.graph.Name)
		default:
			continue
		}
		return &event.Fault{Code: event.Budget, Message: message}
	}
	return nil
}

func plainNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }
