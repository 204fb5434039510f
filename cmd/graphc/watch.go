package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/watch"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/server"
)

// watchServed sends the graphs as they are now, and again after each change, until ctx ends.
func watchServed(ctx context.Context, cmd *cobra.Command, paths []string, log *slog.Logger) (<-chan []server.Source, error) {
	for _, path := range paths {
		if path == cli.Stdin || strings.HasSuffix(path, ".plan.json") {
			return nil, fmt.Errorf("--watch follows the files of graphs, and not a plan or standard input: %s", path)
		}
		if _, err := os.Stat(path); err != nil {
			return nil, err
		}
	}
	watcher, sent := watch.New(paths, cli.Project(cmd).Root, log), make(chan []server.Source)
	// Warnings come before the log, as without --watch. The server logs errors, and all that comes later.
	for _, source := range watcher.Sources() {
		if planOf(source) == nil {
			continue
		}
		if _, err := cli.PrintDiagnostics(cmd, source.Result); err != nil {
			return nil, err
		}
	}
	go func() {
		known := knownPlans{}
		for more := true; more; more = watcher.Next(ctx) {
			sources := watcher.Sources()
			warnOfUnset(log, known.addFrom(sources))
			select {
			case sent <- sources:
			case <-ctx.Done():
			}
		}
	}()
	return sent, nil
}

// planOf gives nil for a file with errors.
func planOf(source server.Source) *plan.Plan {
	if source.Result == nil {
		return nil
	}
	p, _ := source.Result.Plan()
	return p
}

// knownPlans has the hash of each file's last good plan.
type knownPlans map[string]string

// addFrom returns the plans that are new.
func (known knownPlans) addFrom(sources []server.Source) (added []*plan.Plan) {
	for _, source := range sources {
		p := planOf(source)
		if p == nil {
			continue
		}
		if hash := p.Hash(); hash != known[source.File] {
			known[source.File], added = hash, append(added, p)
		}
	}
	return added
}
