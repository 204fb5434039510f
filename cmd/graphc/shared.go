package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/runcmd"
	"github.com/graphc/graphc/runtime"
)

// shared makes the commands that graphc-temporal has too, on a store.
var shared = runcmd.Binary{Name: "graphc", AddFlags: func(cmd *cobra.Command) runcmd.Place { return addStoreFlag(cmd) }}

func (f *storeFlag) Open(cmd *cobra.Command, use func(runcmd.Engine) error) error {
	return f.with(cmd, existingStore, func(engine *runtime.Engine) error { return use(localEngine{engine}) })
}

func (f *storeFlag) Create(cmd *cobra.Command, use func(runcmd.Engine) error) error {
	return f.with(cmd, createStore, func(engine *runtime.Engine) error { return use(localEngine{engine}) })
}

func (f *storeFlag) Keeps() bool { return f.name() != memoryStore }

type localEngine struct{ *runtime.Engine }

func (e localEngine) Repairable(ctx context.Context) (ids []string, _ error) {
	rows, err := e.List(ctx, runtime.Repairable())
	for _, row := range slices.Backward(rows) {
		ids = append(ids, row.ID)
	}
	return ids, err
}
