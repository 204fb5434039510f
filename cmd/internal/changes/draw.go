package changes

import (
	"context"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/diagram"
	"github.com/graphc/graphc/compiler/diff"
)

// HasDiagram reports whether the graph is changed or new.
func (g *Graph) HasDiagram() bool { return g.Status == Changed || g.Status == Added && g.after != nil }

// isWorthDrawing is false for a change that no diagram would show, such as one to an input or a rule.
func (g *Graph) isWorthDrawing() bool {
	if g.Status != Changed {
		return g.HasDiagram()
	}
	old, now := g.before.Main(), g.after.Main()
	return slices.ContainsFunc(g.changesOf(diff.Edit), func(c diff.Change) bool { return c.Nodes != nil }) ||
		!reflect.DeepEqual(old.Start, now.Start) || !reflect.DeepEqual(old.Finally, now.Finally)
}

// Draw draws the change, or all of a new graph.
func (g *Graph) Draw(ctx context.Context, format string) ([]byte, error) {
	var changed []string
	for _, c := range g.changesOf(diff.Edit) {
		changed = append(changed, c.Nodes...)
	}
	slices.Sort(changed)
	return diagram.Draw(ctx, g.after, format, diagram.Options{Before: g.before, Changed: slices.Compact(changed)})
}

// DiagramName is where its diagram goes inside a folder, without an extension: `billing/payout` for `billing/payout.graph.yaml`.
func (g *Graph) DiagramName() string {
	name := g.key
	if name == "" {
		name = strings.Trim(filepath.Base(g.File), "<>")
	}
	name = strings.TrimSuffix(name, path.Ext(name))
	return filepath.FromSlash(strings.TrimSuffix(strings.TrimSuffix(name, ".graph"), ".plan"))
}
