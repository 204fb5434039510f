package diagram

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
)

var randomCases = flag.Int("cases", 100, "how many random graphs to draw")

// randomGraph writes a graph with branches, parallel routes, loops and fallbacks. Some of its nodes run child.yaml.
func randomGraph(r *rand.Rand, nodes int, hasChild bool) []byte {
	var out bytes.Buffer
	out.WriteString("name: g\ninputs: {n: {type: number, default: 1}}\nlimits: {max_steps: 99}\nstart: n0\nnodes:\n")
	name := func(i int) string {
		if i >= nodes {
			return "end"
		}
		return fmt.Sprint("n", i)
	}
	for i := range nodes {
		action := "exec: {command: [work]}"
		if hasChild && r.IntN(6) == 0 {
			action = "graph: {file: child.yaml}"
		}
		next, later, anywhere := name(i+1), name(i+2+r.IntN(3)), name(r.IntN(nodes))
		nexts := []string{next, next, fmt.Sprintf("[{when: inputs.n > 1, to: %s}, {else: %s}]", anywhere, next)}
		if later != "end" {
			nexts = append(nexts, fmt.Sprintf("[%s, %s]", next, later), fmt.Sprintf("[{when: inputs.n > 2, to: [%s, %s]}, {else: end}]", next, later))
		}
		fallbacks := []string{"fail", "dead_letter", "end", later, name(nodes - 1), name(nodes - 1), fmt.Sprintf("[{when: inputs.n > 3, to: %s}, {else: fail}]", anywhere)}
		fmt.Fprintf(&out, "  n%d: {%s, next: %s", i, action, nexts[r.IntN(len(nexts))])
		if r.IntN(4) > 0 && i < nodes-1 {
			out.WriteString(", fallback: " + fallbacks[r.IntN(len(fallbacks))])
		}
		out.WriteString("}\n")
	}
	return out.Bytes()
}

func randomPlan(t *testing.T, r *rand.Rand) *plan.Plan {
	t.Helper()
	for range 1000 {
		files := fstest.MapFS{"g.yaml": {Data: randomGraph(r, 2+r.IntN(11), true)}, "child.yaml": {Data: randomGraph(r, 1+r.IntN(3), false)}}
		result, err := compiler.CompileFS(files, "g.yaml")
		if err != nil {
			t.Fatal(err)
		}
		if p, err := result.Plan(); err == nil {
			return p
		}
	}
	t.Fatal("no random graph compiles")
	return nil
}

// randomDrawing gives a plan and any mix of options.
func randomDrawing(t *testing.T, seed int) (*plan.Plan, Options) {
	t.Helper()
	r := rand.New(rand.NewPCG(uint64(seed), 1))
	p := randomPlan(t, r)
	options := Options{TopDown: r.IntN(2) == 0, Collapse: r.IntN(3) == 0}
	steps := slices.DeleteFunc(build(p, nil).nodes, func(n *node) bool { return n.kind != stepNode })
	if r.IntN(3) == 0 {
		options.Focus = steps[r.IntN(len(steps))].id
	}
	if r.IntN(3) == 0 {
		options.Before, options.Changed = randomPlan(t, r), []string{steps[r.IntN(len(steps))].id}
	}
	if r.IntN(3) == 0 {
		options.Run = &Overlay{Steps: map[string]Step{"n0": {State: Failed, First: true}}}
	}
	return p, options
}

func TestAnyOptionsGiveAWholePicture(t *testing.T) {
	for seed := range *randomCases {
		p, options := randomDrawing(t, seed)
		pic := pictureWith(t, p, options)
		drawn := map[string]*node{}
		for _, n := range pic.nodes {
			if drawn[n.id] != nil || n.box != nil && !slices.Contains(pic.boxes, n.box) {
				t.Fatalf("seed %d: %s is drawn twice, or its box is not", seed, n.id)
			}
			drawn[n.id] = n
		}
		fallsBack := map[string]bool{}
		for _, e := range pic.edgesAndMarkers() {
			if drawn[e.from.id] != e.from || drawn[e.to.id] != e.to || e.fromBox != nil && !slices.Contains(pic.boxes, e.fromBox) {
				t.Fatalf("seed %d: an end of %s is not drawn", seed, e.title())
			}
			fallsBack[e.owner.id] = fallsBack[e.owner.id] || e.fallback && e.change != removed
		}
		for _, e := range build(p, nil).edges {
			if e.fallback && drawn[e.owner.id] != nil && !fallsBack[e.owner.id] {
				t.Errorf("seed %d: %s is drawn without its fallback", seed, e.owner.id)
			}
		}
		first, _ := writeDOT(pic)
		if again, _ := writeDOT(pictureWith(t, p, options)); !bytes.Equal(first, again) {
			t.Errorf("seed %d: the DOT differs from one time to the next", seed)
		}
	}
}

func TestGraphvizLaysOutAnyPicture(t *testing.T) {
	needGraphviz(t)
	for seed := range *randomCases / 5 {
		p, options := randomDrawing(t, seed)
		source, _ := writeDOT(pictureWith(t, p, options))
		cmd := exec.CommandContext(t.Context(), "dot", "-Tsvg", "-o", os.DevNull)
		cmd.Stdin = bytes.NewReader(source)
		if complaint, err := cmd.CombinedOutput(); err != nil || len(complaint) > 0 {
			t.Errorf("seed %d: %v: %s", seed, err, strings.TrimSpace(string(complaint)))
		}
	}
}
