// Package runcmd has the commands that graphc and graphc-temporal both offer.
package runcmd

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

// Engine is the local engine, or a client of Temporal.
type Engine interface {
	Run(ctx context.Context, p *plan.Plan, options runtime.Options) (*runtime.Run, error)
	Resume(ctx context.Context, id string, options runtime.ResumeOptions) (*runtime.Run, error)
	Repair(ctx context.Context, id string, options runtime.ResumeOptions) (*runtime.Run, error)
	Stop(ctx context.Context, id string) (*runtime.Run, error)
	Get(ctx context.Context, id string) (*runtime.Run, error)
	History(ctx context.Context, id string, after int64) ([]event.Event, error)
	// Repairable returns the ids of the runs that Repair takes, the oldest first.
	Repairable(ctx context.Context) ([]string, error)
}

// Place is where a command's flags say that runs are.
type Place interface {
	Open(cmd *cobra.Command, use func(Engine) error) error
	// Create is Open for a new run, which may be the first.
	Create(cmd *cobra.Command, use func(Engine) error) error
	// Keeps reports whether a run outlasts its command.
	Keeps() bool
}

// Binary makes the commands for one program.
type Binary struct {
	Name     string
	AddFlags func(cmd *cobra.Command) Place
}

// own puts the binary's name in an example.
func (b Binary) own(example string) string {
	return strings.ReplaceAll(example, "  graphc ", "  "+b.Name+" ")
}
