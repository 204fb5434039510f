package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/graphc/graphc/runtime/event"
)

// StopOnSignal gives a context that Ctrl-C or SIGTERM cancels. A second signal
// ends the process at once, with the status that a shell gives for it.
func StopOnSignal(parent context.Context) (ctx context.Context, release func()) {
	return stopOnSignal(parent, &finallyWatch{})
}

// stopOnSignal spends one more signal on a `finally` that is running.
func stopOnSignal(parent context.Context, finally *finallyWatch) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(parent)
	signals := make(chan os.Signal, 3)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	exitFor := func(received os.Signal) {
		if number, ok := received.(syscall.Signal); ok {
			os.Exit(128 + int(number))
		}
	}
	go func() {
		<-signals
		cancel()
		last, open := <-signals
		if second := last; open && finally.running.Load() > 0 {
			go func() {
				if finally.cancel() != nil {
					exitFor(second)
				}
			}()
			last = <-signals
		}
		exitFor(last)
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
	}
}

// finallyWatch knows whether a run is in a `finally`, its own or a subgraph's.
type finallyWatch struct {
	cancel  func() error
	running atomic.Int32
	told    bool
}

// listener says once why a run that was told to stop goes on.
func (f *finallyWatch) listener(run context.Context, notices io.Writer) func(event.Event) {
	return func(e event.Event) {
		if e.Type == event.FinallyFinished && f.running.Load() > 0 {
			f.running.Add(-1)
		}
		if e.Type != event.FinallyStarted {
			return
		}
		f.running.Add(1)
		if run.Err() != nil && !f.told {
			f.told = true
			fmt.Fprintln(notices, "stopping: `finally` is running, and Ctrl-C again cancels it")
		}
	}
}
