package compiler_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// finallyOffset is added to the numbers of the nodes of `finally`.
const finallyOffset = 10

// withFinally joins the texts of two toys, the second as the `finally` of the first.
func withFinally(r *rand.Rand, rest, closing toy) (text string, nodeAt map[int]int) {
	text, nodeAt = rest.yaml(r)
	second, secondAt := closing.yaml(r)
	second = regexp.MustCompile(`\b([dn])(\d)\b`).ReplaceAllString(second, "${1}1$2")
	lines := strings.Split(second, "\n")
	first, before := slices.Index(lines, "nodes:")+1, strings.Count(text, "\n")
	for line, id := range secondAt {
		if line > first {
			nodeAt[before+line-first] = id + finallyOffset
		}
	}
	state := "state: {"
	for id := range closing.nodes { // a throw of the dice can fail there too
		state += fmt.Sprintf("d%d: {type: object, default: {}}, ", id+finallyOffset)
	}
	entry := lines[slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "start:") })]
	text = strings.Replace(text, "state: {", state, 1) + strings.Join(lines[first:], "\n")
	return text + "finally" + strings.TrimPrefix(entry, "start") + "\n", nodeAt
}

// truthInFinally is what can happen in a toy that starts with nothing sure to be
// written, carries on after a failure without a fallback, and has no outputs.
func truthInFinally(closing toy) map[string]bool {
	closing.nodes = slices.Clone(closing.nodes)
	for id, n := range closing.nodes {
		closing.nodes[id].deadLetter = n.fallback == nil
	}
	e := explore(closing)
	e.unset = e.unset[:len(closing.nodes)]
	facts := map[string]bool{}
	for fact := range e.truth() {
		facts[regexp.MustCompile(`\b\d\b`).ReplaceAllString(fact, "1$0")] = true
	}
	return facts
}

func TestFinallyAndTheRestAreJudgedApart(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	inFinally, alarms := 0, 0
	for count := 0; count < *graphCount/10; {
		loops := count%50 == 0 // these are slow, as every node there can fail and go on
		rest, closing := connectedToy(r, loops), connectedToy(r, loops)
		text, nodeAt := withFinally(r, rest, closing)
		found, usable := findings(t, text, nodeAt)
		if !usable {
			continue
		}
		truth := truthInFinally(closing)
		count, inFinally = count+1, inFinally+len(truth)
		maps.Copy(truth, explore(rest).truth())
		for fact := range truth {
			if !found[fact] && !strings.HasPrefix(fact, "parallel") {
				t.Fatalf("missed: %s\n%s", fact, text)
			}
		}
		for fact := range found {
			if !truth[fact] {
				if alarms++; !loops || !strings.HasPrefix(fact, "unset") {
					t.Fatalf("false alarm: %s\n%s", fact, text)
				}
			}
		}
	}
	t.Logf("%d facts in `finally`, %d false alarms in graphs with loops", inFinally, alarms)
	if inFinally < *graphCount/10 || alarms*100 > inFinally {
		t.Error("the graphs show too little, or more than 1% of it is false")
	}
}
