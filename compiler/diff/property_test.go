package diff

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler/internal/rules"
	"github.com/graphc/graphc/compiler/plan"
)

var rounds = flag.Int("rounds", 600, "how many random graphs each property test tries")

// A sketch is the meaning of a graph, in numbers: two mean the same if they are equal and
// merge their writes alike. It is written as YAML in one of many ways, all chosen at random.
type sketch struct {
	Nodes   []sketchNode // edges lead to later ones, unless there are loops
	Service int
	Child   int
	Input   int
	order   []int // in the file
}

type sketchNode struct {
	Action, Argument, Minutes, If int
	Writes                        int     // nothing, an appended key, or a summed one
	Routes                        [][]int // the last is `else`; a target past the last node is `end`
	Limit                         int     // of the conditions
	Fallback                      int     // none, `dead_letter`, or from 2 on a distance
}

const actionKinds = 5

func newSketch(r *rand.Rand, hasLoops bool) *sketch {
	count := 2 + r.IntN(6)
	s := &sketch{order: r.Perm(count)}
	for i := range count {
		n := sketchNode{Action: r.IntN(actionKinds), Argument: r.IntN(3), Minutes: 1 + r.IntN(2), If: r.IntN(8) / 7, Writes: []int{0, 1, 1, 2}[r.IntN(4)], Fallback: min(max(r.IntN(8)-4, 0), count-i+1)}
		for route := range 1 + r.IntN(3)/2*(1+r.IntN(2)) {
			to := []int{i + 1 + min(route, 1)*r.IntN(count-i)}
			switch other := i + 1 + r.IntN(count-i); {
			case hasLoops && route > 0 && r.IntN(3) == 0:
				to[0] = r.IntN(i + 1)
			case r.IntN(2) == 0 && other > to[0] && other < count:
				to = append(to, other)
			}
			n.Routes = append(n.Routes, to)
		}
		s.Nodes = append(s.Nodes, n)
	}
	for i := range count - 1 { // a node that others lead to need not follow the one before it
		if first := s.Nodes[i].Routes[0]; r.IntN(2) == 0 && len(first) == 1 && slices.ContainsFunc(s.Nodes[:i], func(n sketchNode) bool { return slices.Contains(slices.Concat(n.Routes...), i+1) }) {
			first[0] += 1 + r.IntN(count-i-1)
		}
	}
	return s
}

func (s *sketch) text() string {
	text, _ := json.Marshal(s)
	return string(text)
}

// edited may by chance change nothing.
func (s *sketch) edited(r *rand.Rand, kind int) *sketch {
	e := &sketch{order: slices.Clone(s.order)}
	_ = json.Unmarshal([]byte(s.text()), e)
	i := r.IntN(len(e.Nodes))
	switch n := &e.Nodes[i]; kind {
	case 0:
		n.Routes[r.IntN(len(n.Routes))] = []int{i + 1 + r.IntN(len(e.Nodes)-i)}
	case 1:
		n.Routes = append(n.Routes, []int{i + 1 + r.IntN(len(e.Nodes)-i)})
	case 2:
		n.Fallback = r.IntN(3)
	case 3:
		n.If = r.IntN(3)
	case 4:
		r.Shuffle(len(n.Routes), func(a, b int) { n.Routes[a], n.Routes[b] = n.Routes[b], n.Routes[a] })
	case 5:
		if len(n.Routes) > 1 {
			n.Limit++
		}
	case 6:
		*[]*int{&n.Action, &n.Argument, &n.Writes}[r.IntN(3)] = r.IntN(3)
	case 7:
		n.Minutes = []int{1, 2, 15}[r.IntN(3)]
	case 8:
		e.Input++
	case 9: // a change to what is not used is none
		if e.uses(1) {
			e.Service++
		}
	case 10:
		if e.uses(2) {
			e.Child++
		}
	default:
		e.order = r.Perm(len(e.Nodes))
	}
	return e
}

func (s *sketch) uses(action int) bool {
	return slices.ContainsFunc(s.Nodes, func(n sketchNode) bool { return n.Action == action })
}

func (s *sketch) fallback(i int) int {
	if s.Nodes[i].Fallback < 2 {
		return -1
	}
	return min(i+s.Nodes[i].Fallback-1, len(s.Nodes))
}

func (s *sketch) write(r *rand.Rand) string {
	either := func(texts ...string) string { return texts[r.IntN(len(texts))] }
	shuffled := func(texts ...string) []string {
		texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
		r.Shuffle(len(texts), func(a, b int) { texts[a], texts[b] = texts[b], texts[a] })
		return texts
	}
	condition := func(limit int) string {
		return fmt.Sprintf(either(`"inputs.n > %d and inputs.s != 'a'"`, `'(inputs.n>%d) && inputs["s"] != "a"'`), limit)
	}
	name := func(i int) string {
		if i == len(s.Nodes) {
			return "end"
		}
		return fmt.Sprint("n", i)
	}
	to := func(targets []int) string {
		if len(targets) == 1 {
			return name(targets[0])
		}
		return "[" + strings.Join(shuffled(each(targets, name)...), ", ") + "]"
	}
	childFiles := []string{"child.yaml", "lib/child.yaml"}
	nodes := "nodes:"
	for _, i := range s.order {
		n := s.Nodes[i]
		value := fmt.Sprintf(either(`"${{ inputs.n + %d }}"`, `'${{inputs.n+%d}}'`), n.Argument)
		keys := []string{[]string{
			"call: {func: f, with: {v: " + value + "}}",
			"http: {service: crm, url: /a, json: " + value + either("", ", method: POST") + either("", ", redirects: true") + "}",
			"graph: {file: " + either(childFiles...) + ", inputs: {v: " + value + "}}",
			"interrupt: {data: " + value + either("", ", form: false") + "}",
			"exec: {command: [run], stdin: " + value + either("", ", dir: .") + "}",
		}[n.Action], either("", "tier: supplementary"), either("", "retry: false")}
		keys = append(keys, either(fmt.Sprintf("timeout: %dm", n.Minutes), fmt.Sprintf("timeout: %ds", 60*n.Minutes)))
		keys = append(keys, []string{"", fmt.Sprintf("set: {log: [%d]}", i), "set: {total: 1}"}[n.Writes])
		if n.If > 0 {
			keys = append(keys, "if: "+condition(n.If))
		}
		next := to(n.Routes[len(n.Routes)-1])
		if len(n.Routes) > 1 {
			next = "{else: " + next + "}]"
			for j, route := range slices.Backward(n.Routes[:len(n.Routes)-1]) {
				next = "{when: " + condition(n.Limit+10*j) + ", to: " + to(route) + "}, " + next
			}
			next = "[" + next
		}
		fallback := []string{either("", "fallback: fail"), "fallback: dead_letter", "fallback: " + name(s.fallback(i))}[min(n.Fallback, 2)]
		keys = shuffled(append(keys, "next: "+next, fallback)...)
		nodes += "\n  " + name(i) + ":" + either(" {"+strings.Join(keys, ", ")+"}", " # a comment\n    "+strings.Join(keys, "\n    "), "\n    <<: &base"+name(i)+" {"+keys[0]+"}\n    "+strings.Join(keys[1:], "\n    "))
	}
	service, services := fmt.Sprintf("services: {crm: {base_url: 'https://crm.example/%d', headers: {%s: a}}}", s.Service, either("X-Team", "x-team")), "include: [lib/shared.yaml]"
	if s.uses(1) {
		services = either(service, services)
	}
	child := fmt.Sprintf("{name: child, inputs: {v: number}, start: x, nodes: {x: {wait: %s, next: end}}}\n", either(fmt.Sprint(s.Child+1, "h"), fmt.Sprint(60*s.Child+60, "m")))
	top := shuffled("name: g", "start: n0", nodes, services, either("", "limits: {concurrency: 64}"),
		"inputs: {"+strings.Join(shuffled(fmt.Sprintf("n: {type: number, default: %d}", s.Input), either("s: string", "s: {type: string}")), ", ")+"}",
		"state: {"+strings.Join(shuffled("log: {type: array, reducer: append"+either("", ", default: []")+"}", "total: {type: number, reducer: sum}"), ", ")+"}")
	return strings.Join(top, "\n") + "\n-- lib/shared.yaml --\n" + service + "\n-- child.yaml --\n" + child + "-- lib/child.yaml --\n" + child
}

// logs plays every run of a sketch without loops, as the manual tells it, and lists what each appends.
func (s *sketch) logs() (logs []string) {
	var canonical []int
	for len(canonical) < len(s.Nodes) {
		canonical = append(canonical, s.order[slices.IndexFunc(s.order, func(i int) bool {
			for j, n := range s.Nodes {
				if !slices.Contains(canonical, j) && (slices.Contains(slices.Concat(n.Routes...), i) || s.fallback(j) == i) {
					return false
				}
			}
			return !slices.Contains(canonical, i)
		})])
	}
	var play func(i int, reached uint, wrote []int)
	play = func(i int, reached uint, wrote []int) {
		switch {
		case i == len(s.Nodes):
			logs = append(logs, fmt.Sprint(slices.DeleteFunc(slices.Clone(canonical), func(j int) bool { return !slices.Contains(wrote, j) })))
			return
		case reached&(1<<i) == 0:
			play(i+1, reached, wrote)
			return
		case s.fallback(i) >= 0:
			play(i+1, reached|1<<s.fallback(i), wrote)
		}
		if s.Nodes[i].Writes == 1 {
			wrote = append(slices.Clone(wrote), i)
		}
		for _, route := range s.Nodes[i].Routes {
			next := reached
			for _, target := range route {
				next |= 1 << target
			}
			play(i+1, next, wrote)
		}
	}
	play(0, 1, nil)
	return logs
}

func TestThereIsAChangeExactlyWhenTheMeaningDiffers(t *testing.T) {
	counts := map[string]int{}
	for seed := range uint64(*rounds) {
		r := rand.New(rand.NewPCG(seed, 17))
		before := newSketch(r, false)
		oldText := before.write(r)
		old := planOf(t, oldText)
		for _, after := range []*sketch{before, before.edited(r, r.IntN(11)), before.edited(r, 11)} {
			newText := after.write(r)
			now, err := compile(newText).Plan()
			if err != nil {
				continue // the edit has cut a node off
			}
			kind := "written anew"
			switch {
			case before.text() != after.text():
				kind = "edited"
			case !slices.Equal(before.logs(), after.logs()):
				kind = "order matters"
			case !slices.Equal(before.order, after.order):
				kind = "order does not matter"
			}
			counts[kind]++
			if changes := Plans(old, now); (changes != nil) != (kind == "edited" || kind == "order matters") {
				t.Fatalf("seed %d: %s, but the changes are %q\nfrom:\n%s\nto:\n%s", seed, kind, lines(changes), oldText, newText)
			}
		}
		if stored, err := plan.Parse(old.JSON()); err != nil || Plans(stored, old) != nil {
			t.Fatalf("seed %d: a plan differs from its JSON: %v", seed, err)
		}
	}
	t.Log(counts)
	if len(counts) < 4 || counts["order matters"] < 10 {
		t.Errorf("some kinds are too rare: %v", counts)
	}
}

// The search tries few pairs of guard and node. Here all are tried.
func TestNoLostGuardIsMissedOrInvented(t *testing.T) {
	losses := 0
	for seed := range uint64(*rounds) {
		r := rand.New(rand.NewPCG(seed, 18))
		before := newSketch(r, seed%2 == 0)
		oldText, newText := before.write(r), before.edited(r, r.IntN(4)).edited(r, r.IntN(4)).write(r)
		old, oldErr := compile(oldText).Plan()
		now, newErr := compile(newText).Plan()
		if oldErr != nil || newErr != nil {
			continue
		}
		was, _ := rules.OrderOf(old.Main())
		is, _ := rules.OrderOf(now.Main())
		var want, got []string
		for id, n := range old.Main().Nodes {
			for guard := range old.Main().Nodes {
				if guard != id && was.IsSure(guard, id) && !is.IsSure(guard, id) && n.Action.Kind != plan.Interrupt {
					want = append(want, n.Name)
				}
			}
		}
		for _, c := range Plans(old, now) {
			if c.Kind == Guarantee {
				got = append(got, c.Nodes...)
			}
		}
		if losses += min(len(want), 1); !same(asSet(want), asSet(got)) {
			t.Fatalf("seed %d: %v have lost a guard, but the changes are %q\nfrom:\n%s\nto:\n%s", seed, want, lines(Plans(old, now)), oldText, newText)
		}
	}
	if t.Log(losses, " graphs lost a guard"); losses < 50 {
		t.Error("that is too few")
	}
}
