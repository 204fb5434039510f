package diagram

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
)

// ErrNoGraphviz is what [Render] returns where Graphviz is not installed.
var ErrNoGraphviz = errors.New("the `dot` program of Graphviz is not on the PATH")

// Render lays DOT text out with Graphviz, in one of its formats: "svg", "png".
func Render(ctx context.Context, source []byte, format string) ([]byte, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "dot", "-T"+format)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(source), &complaint
	image, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, ErrNoGraphviz
	case err != nil:
		return nil, fmt.Errorf("running Graphviz: %w: %s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	return image, nil
}
