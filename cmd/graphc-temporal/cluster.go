package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/runcmd"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/temporal"
)

const (
	dialTimeout = 5 * time.Second
	// workerPatience is how long a new run waits in silence for a worker.
	workerPatience = 3 * time.Second
)

type cluster struct{ queueFlag string }

func addClusterFlags(cmd *cobra.Command) *cluster {
	c := &cluster{}
	cmd.Flags().StringVar(&c.queueFlag, "task-queue", "", "the task queue's `name` (default: $TEMPORAL_TASK_QUEUE, or "+temporal.DefaultTaskQueue+")")
	return c
}

func (c *cluster) taskQueue() string {
	return cmp.Or(c.queueFlag, os.Getenv("TEMPORAL_TASK_QUEUE"), temporal.DefaultTaskQueue)
}

func dial(ctx context.Context, logs slog.Handler) (client.Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("the settings for Temporal: %w", err)
	}
	options.HostPort = cmp.Or(options.HostPort, client.DefaultHostPort)
	options.Logger = log.NewStructuredLogger(slog.New(logs))
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	connection, err := client.DialContext(ctx, options)
	if err != nil {
		message := fmt.Sprintf("cannot reach Temporal at %s (TEMPORAL_ADDRESS says where it is): %v", options.HostPort, err)
		return nil, &event.Error{Code: event.StorageTransient, Message: message, Err: err}
	}
	return connection, nil
}

func (c *cluster) with(cmd *cobra.Command, use func(client.Client) error) error {
	connection, err := dial(cmd.Context(), slog.DiscardHandler)
	if err != nil {
		return err
	}
	defer connection.Close()
	return use(connection)
}

func (c *cluster) Open(cmd *cobra.Command, use func(runcmd.Engine) error) error {
	return c.with(cmd, func(connection client.Client) error { return use(temporal.NewClient(connection, c.taskQueue())) })
}

// Create says so if no worker is there, since the run would wait for one without a word.
func (c *cluster) Create(cmd *cobra.Command, use func(runcmd.Engine) error) error {
	return c.with(cmd, func(connection client.Client) error {
		defer time.AfterFunc(workerPatience, func() {
			queue, err := connection.DescribeTaskQueue(cmd.Context(), c.taskQueue(), enumspb.TASK_QUEUE_TYPE_WORKFLOW)
			if err == nil && len(queue.Pollers) == 0 {
				cli.PrintError(cmd, fmt.Errorf("the run waits for a worker on the task queue %q: start `graphc-temporal worker`", c.taskQueue()))
			}
		}).Stop()
		return use(temporal.NewClient(connection, c.taskQueue()))
	})
}

func (c *cluster) Keeps() bool { return true }
