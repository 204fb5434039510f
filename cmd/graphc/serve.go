package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/server"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve DIR...",
		Short: "Serve graphs over HTTP, with a viewer for their runs",
		Long: `Serve the graphs below a folder over HTTP, with a viewer for their runs.

GRAPHC_TOKEN is a bearer token that allows everything, and GRAPHC_READ_TOKEN one
that only reads. Without a token, the server listens only on loopback.
Ctrl-C or SIGTERM hands the runs in flight over to the next server.

With --watch, new runs follow the files as they are edited. A graph with errors
keeps its last good plan, and its page in the viewer shows what is wrong.`,
		Example: `  graphc serve graphs/ --watch
  GRAPHC_TOKEN=... graphc serve graphs/ --addr :8080 --production`,
		Args: cli.Args(1, math.MaxInt),
	}
	config, where := server.Config{}, addStoreFlag(cmd)
	address := cmd.Flags().String("addr", "127.0.0.1:8080", "the `address` to listen on")
	watching := cmd.Flags().Bool("watch", false, "compile graphs again when their files change")
	cmd.Flags().BoolVar(&config.AllowExec, "allow-exec", false, "let runs start programs; needs GRAPHC_TOKEN")
	cmd.Flags().BoolVar(&config.Production, "production", false, "keep internal detail out of errors")
	cmd.Flags().IntVar(&config.MaxRuns, "max-runs", 1000, "how many runs may be in flight")
	cmd.Flags().IntVar(&config.MaxRate, "max-rate", 1000, "how many requests to take in a second")
	cmd.Flags().DurationVar(&config.Grace, "grace", 5*time.Second, "how long a shutdown waits for actions under way")
	cli.AddRootFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if config.MaxRuns < 1 || config.MaxRate < 1 || config.Grace < 0 {
			return errors.New("--max-runs and --max-rate are at least 1, and --grace is not negative")
		}
		config.Grace = max(config.Grace, 1) // zero would mean the default
		// A token that is read from a file tends to end in a newline.
		config.Token, config.ReadToken = strings.TrimSpace(os.Getenv("GRAPHC_TOKEN")), strings.TrimSpace(os.Getenv("GRAPHC_READ_TOKEN"))
		config.Log = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
		if _, isScreen := terminal.Screen(cmd.ErrOrStderr()); isScreen {
			config.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
		}
		slog.SetDefault(config.Log)
		if *watching {
			ctx, stop := context.WithCancel(cmd.Context())
			defer stop()
			config.Sources, err = watchServed(ctx, cmd, paths, config.Log)
		} else {
			config.Graphs, config.Sources, err = loadServed(cmd, paths, config.Log)
		}
		if err != nil {
			return err
		}
		// In memory, a server needs a store all the same.
		return where.with(cmd, where.name() != memoryStore, func(engine *runtime.Engine) error {
			listener, err := net.Listen("tcp", *address)
			if err != nil {
				return err
			}
			ctx, release := cli.StopOnSignal(cmd.Context())
			defer release()
			config.Engine = engine
			return server.Serve(ctx, listener, config)
		})
	}
	return cmd
}

// warnOfUnset tells the operator what only the first client would otherwise learn.
func warnOfUnset(log *slog.Logger, plans []*plan.Plan) {
	for _, p := range plans {
		var unset, unsetEnv []string
		for _, g := range p.Graphs {
			for _, name := range g.Secrets {
				if os.Getenv(name) == "" && !slices.Contains(unset, name) {
					unset = append(unset, name)
				}
			}
			for _, setting := range g.Env {
				if setting.Required && os.Getenv(setting.Name) == "" && !slices.Contains(unsetEnv, setting.Name) {
					unsetEnv = append(unsetEnv, setting.Name)
				}
			}
		}
		if len(unset) > 0 {
			log.Warn("this graph cannot run without its secrets", "graph", p.Main().Name, "unset", strings.Join(unset, ", "))
		}
		if len(unsetEnv) > 0 {
			log.Warn("this graph cannot run without its settings", "graph", p.Main().Name, "unset", strings.Join(unsetEnv, ", "))
		}
	}
}

// loadServed reports the mistakes of every graph before it gives up. It gives the
// plans that were read as such, and the graphs that it has compiled.
func loadServed(cmd *cobra.Command, paths []string, log *slog.Logger) ([]*plan.Plan, <-chan []server.Source, error) {
	files, unreadable := cli.FindGraphs(paths)
	if len(unreadable) > 0 {
		return nil, nil, errors.Join(unreadable...)
	}
	var all, read []*plan.Plan
	var compiled []server.Source
	var failed error
	fileOf := map[string]string{}
	for _, file := range files {
		p, result, err := cli.LoadResultOrExit(cmd, file)
		switch {
		case errors.Is(err, cli.ExitFailed):
			failed = err
			continue
		case err != nil:
			return nil, nil, err
		case fileOf[p.Main().Name] != "":
			return nil, nil, fmt.Errorf("%s and %s are both named `%s`", fileOf[p.Main().Name], file, p.Main().Name)
		case result == nil:
			read = append(read, p)
		default:
			compiled = append(compiled, server.Source{File: file, Result: result})
		}
		fileOf[p.Main().Name], all = file, append(all, p)
	}
	if failed != nil {
		return nil, nil, failed
	}
	warnOfUnset(log, all)
	sources := make(chan []server.Source, 1)
	sources <- compiled
	close(sources)
	return read, sources, nil
}
