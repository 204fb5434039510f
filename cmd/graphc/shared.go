package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/runcmd"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// shared makes the commands that graphc-temporal has too, on a store.
var shared = runcmd.Binary{Name: "graphc", AddFlags: func(cmd *cobra.Command) runcmd.Place { return addStoreFlag(cmd) }}

func (f *storeFlag) Open(cmd *cobra.Command, use func(runcmd.Engine) error) error {
	return f.with(cmd, existingStore, func(engine *runtime.Engine) error { return use(localEngine{engine, cmd}) })
}

func (f *storeFlag) Create(cmd *cobra.Command, use func(runcmd.Engine) error) error {
	return f.with(cmd, createStore, func(engine *runtime.Engine) error { return use(localEngine{engine, cmd}) })
}

func (f *storeFlag) Keeps() bool { return f.name() != memoryStore }

type localEngine struct {
	*runtime.Engine
	cmd *cobra.Command
}

// Resume says why nothing happens while it waits for a lease.
func (e localEngine) Resume(ctx context.Context, id string, options runtime.ResumeOptions) (*runtime.Run, error) {
	if row, err := e.Row(ctx, id); err != nil || row.Status != event.Running {
		return e.Engine.Resume(ctx, id, options)
	}
	// A process that is alive takes an answer, or shows that it lives, before this.
	const patience = 3 * time.Second
	notice := time.AfterFunc(patience, func() {
		fmt.Fprintf(e.cmd.ErrOrStderr(), "waiting up to %s more, to see whether the process that has the run is gone\n", store.Lease-patience)
	})
	defer notice.Stop()
	onEvent := options.OnEvent
	options.OnEvent = func(happened event.Event) {
		if notice.Stop(); onEvent != nil {
			onEvent(happened)
		}
	}
	return e.Engine.Resume(ctx, id, options)
}

func (e localEngine) Repairable(ctx context.Context) (ids []string, _ error) {
	rows, err := e.List(ctx, runtime.Repairable())
	for _, row := range slices.Backward(rows) {
		ids = append(ids, row.ID)
	}
	return ids, err
}
