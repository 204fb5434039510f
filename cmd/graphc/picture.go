package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/stamp"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/diagram"
	"github.com/graphc/graphc/compiler/plan"
)

// A picture is a diagram that is ready to be drawn, or to be compared with a file.
type picture struct {
	plan    *plan.Plan
	format  string
	options diagram.Options
	source  []byte // the Mermaid, or else the DOT
	stamp   stamp.Stamp
}

func newPicture(cmd *cobra.Command, p *plan.Plan, format string, options diagram.Options) (*picture, error) {
	pic := &picture{plan: p, format: format, options: options}
	if pic.isImage() {
		format = "dot"
	}
	var err error
	pic.source, err = diagram.Draw(cmd.Context(), p, format, options)
	if errors.Is(err, diagram.ErrTooLargeForMermaid) { // a page can raise the limit
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s: %v\n", terminal.Clean(p.Main().Name), err)
		err = nil
	}
	pic.stamp.Digest = stamp.Digest(pic.source)
	return pic, err
}

func (p *picture) isImage() bool { return p.format == "svg" || p.format == "png" }

// draw gives the bytes of the file. Text needs a stamp only to name its graph.
func (p *picture) draw(cmd *cobra.Command) ([]byte, error) {
	if !p.isImage() && p.stamp.Graph == "" {
		return p.source, nil
	}
	if !p.isImage() {
		return p.stamp.On(p.source, p.format), nil
	}
	image, err := diagram.Draw(cmd.Context(), p.plan, p.format, p.options)
	if errors.Is(err, diagram.ErrNoGraphviz) {
		err = fmt.Errorf("cannot draw %s: %w\ninstall Graphviz (`apt install graphviz`, `brew install graphviz`), or use --format mermaid", p.format, err)
	}
	if err != nil {
		return nil, err
	}
	return p.stamp.On(image, p.format), nil
}

// staleness says why a file is not this picture, or gives "" if it is.
func (p *picture) staleness(cmd *cobra.Command, path string) (string, error) {
	const stale = "is stale"
	saved, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "is missing", nil
	case err != nil:
		return "", err
	case p.isImage():
		found, stamped := stamp.Read(saved)
		if !stamped {
			return "does not say what it was drawn from", nil
		}
		// One file may be checked by itself, though it was drawn with its folder.
		if found.Digest != p.stamp.Digest || p.stamp.Graph != "" && found.Graph != p.stamp.Graph {
			return stale, nil
		}
		return "", nil
	}
	text, err := p.draw(cmd)
	// Git may check text out with CRLF.
	if err == nil && !bytes.Equal(bytes.ReplaceAll(saved, []byte("\r\n"), []byte("\n")), text) {
		return stale, nil
	}
	return "", err
}

// check names a file that is not this picture, and fails.
func (p *picture) check(cmd *cobra.Command, path string) error {
	why, err := p.staleness(cmd, path)
	if why == "" {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s %s: run this command without --check\n", terminal.Clean(path), why)
	return cli.ExitFailed
}

func (p *picture) write(cmd *cobra.Command, path string) error {
	drawn, err := p.draw(cmd)
	switch {
	case err != nil:
		return err
	case path == "":
		return cli.Print(cmd, drawn)
	}
	return writeFile(cmd, path, drawn)
}
