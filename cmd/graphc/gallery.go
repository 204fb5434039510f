package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/stamp"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/diagram"
	"github.com/graphc/graphc/compiler/plan"
)

// A gallery is a folder with a picture for each graph, laid out as the graphs' folders are.
type gallery struct {
	dir     string
	format  string
	options diagram.Options
	check   bool // write nothing, and fail if a picture is stale
}

func (g gallery) extension() string {
	if g.format == "mermaid" {
		return ".mmd"
	}
	return "." + g.format
}

func (g gallery) update(cmd *cobra.Command, paths []string) error {
	top, err := commonFolder(paths)
	if err != nil {
		return err
	}
	graphOf := map[string]string{} // by picture
	status := cli.EachPlan(cmd, paths, func(graph string, p *plan.Plan) error {
		below, err := wayTo(top, graph)
		if err != nil {
			return err
		}
		path := filepath.Join(g.dir, stem(below)+g.extension())
		if other, taken := graphOf[path]; taken {
			return fmt.Errorf("%s and %s would both be drawn as %s: rename one", other, graph, path)
		}
		graphOf[path] = graph
		return g.updateOne(cmd, p, graph, path)
	})
	orphans := g.orphans(graphOf)
	for _, path := range orphans {
		fmt.Fprintf(cmd.OutOrStdout(), "%s shows a graph that is gone: delete it\n", terminal.Clean(path))
	}
	if status == nil && g.check && len(orphans) > 0 {
		return cli.ExitFailed
	}
	if status == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s up to date in %s\n", terminal.Count(len(graphOf), "picture"), terminal.Clean(g.dir))
	}
	return status
}

func (g gallery) updateOne(cmd *cobra.Command, p *plan.Plan, graph, path string) error {
	pic, err := newPicture(cmd, p, g.format, g.options)
	if err != nil {
		return err
	}
	way, err := wayTo(filepath.Dir(path), graph)
	if err != nil {
		return err
	}
	pic.stamp.Graph = filepath.ToSlash(way)
	if g.check {
		return pic.check(cmd, path)
	}
	// A picture that is right stays, so that another Graphviz makes no change in Git.
	if why, err := pic.staleness(cmd, path); why == "" {
		return err
	}
	return pic.write(cmd, path)
}

// orphans lists the pictures whose stamp names a graph that does not exist.
func (g gallery) orphans(current map[string]string) (paths []string) {
	// What cannot be read is not known to be a picture of ours, so the walk has no error to return.
	_ = filepath.WalkDir(filepath.Clean(g.dir)+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && filepath.Ext(path) == g.extension() && current[path] == "" && isOrphan(path) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func isOrphan(path string) bool {
	saved, _ := os.ReadFile(path)
	found, _ := stamp.Read(saved)
	_, err := os.Stat(filepath.Join(filepath.Dir(path), filepath.FromSlash(found.Graph)))
	return found.Graph != "" && errors.Is(err, fs.ErrNotExist)
}

// stem gives `pay` for `pay.graph.yaml`, `pay.plan.json` and `pay.yaml`.
func stem(path string) string {
	path = strings.TrimSuffix(path, filepath.Ext(path))
	return strings.TrimSuffix(strings.TrimSuffix(path, ".graph"), ".plan")
}

// wayTo is [filepath.Rel] for paths of which only one may be absolute.
func wayTo(folder, path string) (string, error) {
	from, fromErr := filepath.Abs(folder)
	to, toErr := filepath.Abs(path)
	if err := errors.Join(fromErr, toErr); err != nil {
		return "", err
	}
	return filepath.Rel(from, to)
}

// commonFolder is the deepest folder that is or holds each of paths.
func commonFolder(paths []string) (string, error) {
	top := paths[0]
	if !cli.IsFolder(top) {
		top = filepath.Dir(top)
	}
	for _, path := range paths[1:] {
		way, err := wayTo(top, path)
		if err != nil {
			return "", err
		}
		for step := range strings.SplitSeq(filepath.ToSlash(way), "/") {
			if step == ".." {
				top = filepath.Join(top, "..")
			}
		}
	}
	return top, nil
}
