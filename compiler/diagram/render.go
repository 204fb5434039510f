package diagram

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
)

// ErrNoGraphviz is what [Render] returns for an image where Graphviz is not installed.
var ErrNoGraphviz = errors.New("the `dot` program of Graphviz is not on the PATH")

// Formats lists the formats that [Render] takes.
func Formats() []string { return []string{"dot", "mermaid", "svg", "png"} }

// Render draws a plan in one of [Formats], with a run on it unless run is nil.
// Only "svg" and "png" need Graphviz, which ctx can cut short.
//
// In an SVG, a step is a group whose title is its name in a run. Its classes
// are "step" and, with a run, its [State]. An edge may have the classes
// "fallback" and "taken".
func Render(ctx context.Context, p *plan.Plan, run *Overlay, format string) ([]byte, error) {
	switch format {
	case "dot":
		return writeDOT(build(p, run)), nil
	case "mermaid":
		return writeMermaid(build(p, run)), nil
	case "svg", "png":
		return layOut(ctx, writeDOT(build(p, run)), format)
	}
	return nil, fmt.Errorf("%q is no format: a diagram is one of %s", format, strings.Join(Formats(), ", "))
}

func layOut(ctx context.Context, source []byte, format string) ([]byte, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "dot", "-T"+format)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(source), &complaint
	image, err := cmd.Output()
	switch {
	case err == nil:
		return image, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, ErrNoGraphviz
	case ctx.Err() != nil:
		return nil, fmt.Errorf("running Graphviz: %w", ctx.Err())
	}
	return nil, fmt.Errorf("running Graphviz: %w: %s", err, bytes.TrimSpace(complaint.Bytes()))
}
