package story

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/runtime/event"
)

// declaredTypes finds every constant of event.Type, however it is written.
func declaredTypes(t *testing.T) (declared []event.Type) {
	paths, err := filepath.Glob("../event/*.go")
	if err != nil {
		t.Fatal(err)
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(positions, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	// The constants need no imports, so the errors for those are ignored.
	pkg, _ := (&types.Config{Error: func(error) {}}).Check("event", positions, files, nil)
	for _, name := range pkg.Scope().Names() {
		if c, ok := pkg.Scope().Lookup(name).(*types.Const); ok && c.Type().String() == "event.Type" {
			declared = append(declared, event.Type(constant.StringVal(c.Val())))
		}
	}
	return declared
}

func TestEveryTypeOfEventIsHandled(t *testing.T) {
	declared := declaredTypes(t)
	if !slices.Contains(declared, event.RunStarted) || !slices.Contains(declared, event.Token) {
		t.Fatalf("the source was misread: it gave %v", declared)
	}
	for _, kind := range declared {
		if h := handlingOf(kind); (h.run == nil) == (h.visit == nil) {
			t.Errorf("%s needs a case in handlingOf, with either run or visit", kind)
		}
	}
}

func TestAnEventOfALaterReleaseChangesNothing(t *testing.T) {
	var f Fold
	if change := f.Add(&event.Event{Type: "from_the_future", Node: "a", Visit: 1}); change.Visit != nil || len(change.Walk.Nodes) > 0 {
		t.Errorf("it gave %+v", change)
	}
}

// In each pass a subgraph fails with one node failed and one cut off, and its node falls back.
func TestALongLoopLeavesNothingBehind(t *testing.T) {
	var f Fold
	failure := &event.Failure{Code: event.Timeout}
	for id := 1; id < 3000; id += 3 {
		for _, e := range []event.Event{
			{Type: event.NodeStarted, Node: "sub", Visit: id},
			{Type: event.NodeStarted, Node: "sub/x", Visit: id + 1, Parent: id},
			{Type: event.NodeStarted, Node: "sub/y", Visit: id + 2, Parent: id},
			{Type: event.AttemptStarted, Node: "sub/x", Visit: id + 1, AttemptID: id},
			{Type: event.AttemptFailed, Node: "sub/x", Visit: id + 1, AttemptID: id, Fault: &event.Fault{}},
			{Type: event.NodeFailed, Node: "sub/x", Visit: id + 1, Failure: failure},
			{Type: event.NodeFailed, Node: "sub", Visit: id, Failure: failure},
			{Type: event.FellBack, Node: "sub", Visit: id, Next: []string{"again"}},
			{Type: event.Token, Node: "sub/y", Visit: id + 2, Result: "late"},
		} {
			f.Add(&e)
		}
	}
	if len(f.open)+len(f.attempts)+len(f.clocks) > 0 || len(f.abandoned) != 2 {
		t.Errorf("it keeps %d visits, %d attempts, %d clocks and %d abandoned visits", len(f.open), len(f.attempts), len(f.clocks), len(f.abandoned))
	}
	nodes := f.Add(&event.Event{Type: event.RunFinished, Outcome: &event.Outcome{Status: event.Completed}}).Walk.Nodes
	if got := []State{nodes[0].State, nodes[1].State, nodes[2].State}; !slices.Equal(got, []State{FellBack, Failed, CutOff}) {
		t.Errorf("the nodes were left as %v", got)
	}
}
