package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/progress"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

// A Driver starts or continues a run and returns it, whatever its status. It
// stops the run when ctx is cancelled. onEvent may be nil.
type Driver func(ctx context.Context, onEvent func(event.Event)) *runtime.Run

// A Watcher follows a run from the command line.
type Watcher struct {
	eventsFile string
	watched    bool // a later run adds to the events file
	// Runs is where the run is kept. It is nil if nothing is, and then nobody can go on with it.
	Runs Runs
	// Stop stops a run again, which cancels its `finally`. It may be nil for a run without one.
	Stop func(ctx context.Context, id string) (*runtime.Run, error)
}

// AddWatchFlags adds --events.
func AddWatchFlags(cmd *cobra.Command) *Watcher {
	w := &Watcher{}
	cmd.Flags().StringVar(&w.eventsFile, "events", "", "write the run's events to this `file` as they happen, as JSON Lines")
	return w
}

// Watch drives a run with live progress, its events file and a clean stop on a
// signal. It prints the run, and returns its status as an [Exit].
func (w *Watcher) Watch(cmd *cobra.Command, id string, drive Driver) error {
	var listeners []func(event.Event)
	var log *eventLog
	if w.eventsFile != "" {
		mode := os.O_TRUNC
		if w.watched {
			mode = os.O_APPEND
		}
		w.watched = true
		file, err := os.OpenFile(w.eventsFile, os.O_WRONLY|os.O_CREATE|mode, 0o666)
		if err != nil {
			return err
		}
		log = &eventLog{file: file}
		listeners = append(listeners, log.record)
	}
	var display *progress.Display
	if screen, ok := terminal.Screen(cmd.ErrOrStderr()); ok {
		display = progress.Start(screen)
		listeners = append(listeners, display.Record)
	}

	finally := &finallyWatch{cancel: func() error {
		_, err := w.Stop(cmd.Context(), id)
		return err
	}}
	ctx, release := stopOnSignal(cmd.Context(), finally)
	if w.Stop != nil {
		notices := cmd.ErrOrStderr()
		if display != nil { // it says so itself
			notices = io.Discard
		}
		listeners = slices.Insert(listeners, 0, finally.listener(ctx, notices))
	}
	run := drive(ctx, broadcast(listeners))
	release()

	if display != nil {
		display.Close()
	}
	if log != nil {
		// The exit status stays the run's, or a script would run it again.
		if err := errors.Join(log.err, log.file.Close()); err != nil {
			PrintError(cmd, fmt.Errorf("some events were not written: %w", err))
		}
	}
	err := PrintRun(cmd, run)
	if w.Runs != nil {
		PrintNextStep(cmd, run, w.Runs)
	}
	return err
}

func broadcast(listeners []func(event.Event)) func(event.Event) {
	if len(listeners) == 0 {
		return nil
	}
	return func(e event.Event) {
		for _, listener := range listeners {
			listener(e)
		}
	}
}

// An eventLog is unbuffered, so that `tail -f` sees each event at once.
type eventLog struct {
	file *os.File
	err  error
}

func (l *eventLog) record(e event.Event) {
	if l.err == nil {
		encoder := json.NewEncoder(l.file)
		encoder.SetEscapeHTML(false)
		l.err = encoder.Encode(e)
	}
}

// WatchEach is [Watcher.Watch] for stored runs that go on, in turn. One that fails does not
// keep the rest from running, but a signal does. It returns the worst status.
func (w *Watcher) WatchEach(cmd *cobra.Command, ids []string, drive func(ctx context.Context, id string, onEvent func(event.Event)) *runtime.Run) error {
	severity := []Exit{ExitOK, ExitDegraded, ExitPaused, ExitStopped, ExitFailed}
	worst, signalled := 0, false
	for i := 0; i < len(ids) && !signalled; i++ {
		warnOfChangedSettings(cmd, ids[i], w.Runs)
		var status Exit
		err := w.Watch(cmd, ids[i], func(ctx context.Context, onEvent func(event.Event)) *runtime.Run {
			defer func() { signalled = ctx.Err() != nil }()
			return drive(ctx, ids[i], onEvent)
		})
		if err != nil && !errors.As(err, &status) {
			return err
		}
		worst = max(worst, slices.Index(severity, status))
	}
	return severity[worst]
}
