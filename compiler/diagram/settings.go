package diagram

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
)

// A setting is usual if at least this many calls have it, and this share of all calls.
const (
	usualCount   = 3
	usualPercent = 66
)

// settings are how a node is tried.
type settings struct {
	// isCall marks a node that calls a service, a program, a model or a function.
	isCall bool
	// words has its attempts, timeout and breaker, each empty if it has none.
	words [3]string
}

// lacking is what a call says where it goes without a usual setting.
var lacking = [3]string{"1 attempt", "no timeout", "no breaker"}

func settingsOf(n *plan.Node) (s settings) {
	s.isCall = n.Action != nil && slices.Contains([]plan.ActionKind{plan.HTTP, plan.Exec, plan.LLM, plan.MCP, plan.Call}, n.Action.Kind)
	if n.Retry != nil && n.Retry.MaxAttempts > 1 {
		s.words[0] = fmt.Sprintf("%d attempts", n.Retry.MaxAttempts)
	}
	if n.Timeout > 0 {
		s.words[1] = "timeout " + n.Timeout.String()
	}
	if n.Breaker != nil {
		s.words[2] = "breaker"
	}
	return s
}

// sayLimitOnce moves `max_steps` from the labels of the loops to a caption, if there are several and all agree.
func (p *picture) sayLimitOnce() (caption []string) {
	limited := slices.DeleteFunc(slices.Clone(p.boxes), func(b *box) bool { return b.kind != loopBox || b.label == "loop" })
	if len(limited) < usualCount || slices.ContainsFunc(limited, func(b *box) bool { return b.label != limited[0].label }) {
		return nil
	}
	caption = []string{strings.Replace(limited[0].label, "loop ·", "loops:", 1)}
	for _, b := range limited {
		b.label = "loop"
	}
	return caption
}

// saySettings adds to each node its unusual settings, and gives the caption that says the usual ones.
func (p *picture) saySettings() (caption []string) {
	usual := p.usualSettings()
	for _, n := range p.nodes {
		var own []string
		for i, words := range n.settings.words {
			switch {
			case n.settings.isCall && words == usual[i]:
			case words != "":
				own = append(own, words)
			case n.settings.isCall:
				own = append(own, lacking[i])
			}
		}
		for pair := range slices.Chunk(own, 2) {
			n.details = append(n.details, strings.Join(pair, " · "))
		}
	}
	said := slices.DeleteFunc(usual[:], func(words string) bool { return words == "" })
	if len(said) == 0 {
		return nil
	}
	return []string{"each call, unless it says otherwise: " + strings.Join(said, " · ")}
}

func (p *picture) usualSettings() (usual [3]string) {
	for i := range usual {
		calls, counts := 0, map[string]int{}
		for _, n := range p.nodes {
			if n.settings.isCall {
				calls++
				counts[n.settings.words[i]]++
			}
		}
		for words, count := range counts { // only one can have more than half
			if count >= usualCount && count*100 >= calls*usualPercent {
				usual[i] = words
			}
		}
	}
	return usual
}
