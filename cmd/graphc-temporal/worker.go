package main

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/worker"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/temporal"
)

func workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Take runs and their attempts from a task queue",
		Long: `Take runs and their attempts from a task queue, until Ctrl-C or SIGTERM.

Secrets come from the worker's environment. A worker that is told to stop gives
its attempts five seconds, and then leaves them to the others.`,
		Example: "  graphc-temporal worker\n  graphc-temporal worker --task-queue builds --allow-exec --dir /srv/graphs",
		Args:    cli.Args(0, 0),
	}
	var config temporal.Config
	cmd.Flags().BoolVar(&config.AllowExec, "allow-exec", false, "let whoever can start a run start programs on this machine, and send its files")
	cmd.Flags().StringVar(&config.Dir, "dir", "", "the `folder` in which programs start (default: the graph's, at the path that it had for the run command)")
	where := addClusterFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if config.Dir, err = existingFolder(config.Dir); err != nil {
			return err
		}
		ctx, release := cli.StopOnSignal(cmd.Context())
		defer release()
		connection, err := dial(ctx, slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
		if err != nil {
			return err
		}
		defer connection.Close()
		queue := where.taskQueue()
		forgetConnection()

		fatal := make(chan error, 1)
		options := temporal.WorkerOptions()
		options.OnFatalError = func(err error) { fatal <- err }
		w := worker.New(connection, queue, options)
		defer temporal.Register(w, config)()
		if err = w.Start(); err == nil {
			defer w.Stop()
			fmt.Fprintf(cmd.ErrOrStderr(), "the worker is ready, on the task queue %q\n", queue)
			select {
			case <-ctx.Done():
				return nil
			case err = <-fatal:
			}
		}
		return &event.Error{Code: event.Storage, Message: "the worker cannot go on: " + err.Error(), Err: err}
	}
	return cmd
}

func existingFolder(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.IsDir() {
		return "", fmt.Errorf("--dir: %s is not a folder", path)
	}
	return filepath.Abs(path)
}

// forgetConnection keeps the worker's own credentials from plans, which could
// name one as a secret, and from the programs that they start.
func forgetConnection() {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TEMPORAL_") {
			_ = os.Unsetenv(name) // it fails only for a name that no variable has
		}
	}
}
