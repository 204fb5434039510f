package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/runcmd"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/temporal"
)

const dialTimeout = 5 * time.Second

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
	if errors.As(err, new(*serviceerror.PermissionDenied)) || status.Code(err) == codes.Unauthenticated {
		message := fmt.Sprintf("Temporal at %s refuses the credentials (TEMPORAL_API_KEY, or TEMPORAL_TLS_CLIENT_*): %v", options.HostPort, err)
		return nil, &event.Error{Code: event.Storage, Message: message, Err: err}
	} else if err != nil {
		message := fmt.Sprintf("cannot reach Temporal at %s (TEMPORAL_ADDRESS says where it is): %v", options.HostPort, err)
		return nil, &event.Error{Code: event.StorageTransient, Message: message, Err: err}
	}
	// Any other error may only mean that the credentials do not reach this far.
	namespace := cmp.Or(options.Namespace, client.DefaultNamespace)
	_, err = connection.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: namespace})
	if errors.As(err, new(*serviceerror.NamespaceNotFound)) {
		connection.Close()
		message := fmt.Sprintf("Temporal at %s has no namespace %q (TEMPORAL_NAMESPACE names it)", options.HostPort, namespace)
		return nil, &event.Error{Code: event.Storage, Message: message, Err: err}
	}
	return connection, nil
}

func (c *cluster) Open(cmd *cobra.Command, use func(runcmd.Engine) error) error {
	connection, err := dial(cmd.Context(), slog.DiscardHandler)
	if err != nil {
		return err
	}
	defer connection.Close()
	runs := temporal.NewClient(connection, c.taskQueue())
	runs.OnNoWorker = func(taskQueue string) {
		cli.PrintError(cmd, fmt.Errorf("the run waits for a worker on the task queue %q: is `graphc-temporal worker` running there?", taskQueue))
	}
	return use(runs)
}

func (c *cluster) Create(cmd *cobra.Command, use func(runcmd.Engine) error) error {
	return c.Open(cmd, use)
}

func (c *cluster) Keeps() bool { return true }
