package diagram

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"os/exec"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
)

// ErrNoGraphviz is what [Render] returns for an image where Graphviz is not installed.
var ErrNoGraphviz = errors.New("the `dot` program of Graphviz is not on the PATH")

// ErrTooLargeForMermaid is wrapped by the error that [Draw] returns, together
// with the text, when Mermaid would refuse that text with its usual settings.
var ErrTooLargeForMermaid = errors.New("the diagram is too large for Mermaid")

// Formats lists the formats that [Draw] and [Render] take.
func Formats() []string { return []string{"dot", "mermaid", "svg", "png"} }

// Options says what [Draw] shows of a plan. The zero value shows all of it, from left to right.
type Options struct {
	// Run is a run to draw on the plan.
	Run *Overlay
	// TopDown makes the graph flow from top to bottom.
	TopDown bool
	// Collapse draws each subgraph and each loop as one node.
	Collapse bool
	// Focus names a node ("node/child" inside a subgraph). Only that node, its
	// neighbours and its fallback paths are drawn.
	Focus string
	// Before is an earlier plan. The nodes and edges that were added and removed
	// since are marked. Of a large graph, only the part near the change is drawn.
	Before *plan.Plan
	// Changed names the nodes to mark as changed since Before.
	Changed []string
}

// Draw draws a plan in one of [Formats].
// Only "svg" and "png" need Graphviz, which ctx can cut short.
// The same plan and options always give the same "dot" and "mermaid".
//
// In an SVG, a step is a group whose title is its name in a run. Its classes
// are "step" and, with a run, its [State]. An edge may have the classes
// "fallback", "taken" and "link". In a change, both may have "added", "removed"
// or "changed".
func Draw(ctx context.Context, p *plan.Plan, format string, options Options) ([]byte, error) {
	if !slices.Contains(Formats(), format) {
		return nil, fmt.Errorf("%q is no format: a diagram is one of %s", format, strings.Join(Formats(), ", "))
	}
	pic, err := compose(p, options)
	if err != nil {
		return nil, err
	}
	switch format {
	case "dot":
		source, _ := writeDOT(pic)
		return source, nil
	case "mermaid":
		source := writeMermaid(pic)
		return source, checkMermaidLimits(pic, source)
	}
	return layOut(ctx, pic, format)
}

// Render is [Draw] for a whole plan, with a run on it unless run is nil.
// It gives Mermaid of any size without an error.
func Render(ctx context.Context, p *plan.Plan, run *Overlay, format string) ([]byte, error) {
	drawn, err := Draw(ctx, p, format, Options{Run: run})
	if errors.Is(err, ErrTooLargeForMermaid) {
		return drawn, nil
	}
	return drawn, err
}

func layOut(ctx context.Context, p *picture, format string) ([]byte, error) {
	source, titles := writeDOT(p)
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "dot", "-T"+format)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(source), &complaint
	image, err := cmd.Output()
	switch {
	case err == nil && format == "svg":
		return retitle(image, p.title, titles), nil
	case err == nil:
		return image, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, ErrNoGraphviz
	case ctx.Err() != nil:
		return nil, fmt.Errorf("running Graphviz: %w", ctx.Err())
	}
	return nil, fmt.Errorf("running Graphviz: %w: %s", err, bytes.TrimSpace(complaint.Bytes()))
}

// retitle gives the nodes and edges of an SVG the titles that a person, or a
// page's script, knows them by. Graphviz gives them their names in the DOT.
func retitle(svg []byte, graph string, titles map[string]string) []byte {
	var out bytes.Buffer
	for {
		before, rest, found := bytes.Cut(svg, []byte("<title>"))
		if out.Write(before); !found {
			return out.Bytes()
		}
		var written []byte
		written, svg, _ = bytes.Cut(rest, []byte("</title>"))
		title := cmp.Or(titles[html.UnescapeString(string(written))], graph)
		out.WriteString("<title>" + html.EscapeString(title) + "</title>")
	}
}
