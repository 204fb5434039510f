// Package watch compiles graphs again when a file changes that they are made from.
//
// It polls, which works alike on every system, on network drives and in containers.
// The compiler names each path before it reads it, and the path is looked at then.
// So a change during a compilation shows at the next poll.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime/server"
)

const (
	// The pause between polls is restFactor times as long as a poll took, within these bounds.
	shortestRest, longestRest = 200 * time.Millisecond, 5 * time.Second
	restFactor                = 20
	// A save is over when nothing has changed for quiet. If a file has gone or is
	// empty, or changes do not stop, it is over after maxQuiets such pauses.
	quiet     = 100 * time.Millisecond
	maxQuiets = 10
)

// Watcher follows the graphs below some paths.
type Watcher struct {
	paths []string
	root  string
	log   *slog.Logger
	pause func(context.Context, time.Duration)

	graphs   map[string]graph // by file
	compiled snapshot         // what the graphs were compiled from
	problems []string         // of finding graphs, as they were last logged
	pollTook time.Duration
}

type graph struct {
	server.Source
	reads map[string]bool
}

// A snapshot has the graphs' files, and a look at each path that they depend on.
type snapshot struct {
	files []string
	looks map[string]look
}

// New compiles the graphs below paths. Root is as in [compiler.Project].
func New(paths []string, root string, log *slog.Logger) *Watcher {
	w := &Watcher{paths: paths, root: root, log: log, pause: pause}
	w.compile(w.poll(snapshot{}))
	return w
}

// Sources gives the graphs as they were last compiled.
func (w *Watcher) Sources() []server.Source {
	var sources []server.Source
	for _, file := range w.compiled.files {
		if source := w.graphs[file].Source; !errors.Is(source.Err, fs.ErrNotExist) {
			sources = append(sources, source)
		}
	}
	return sources
}

// Next waits for a change, and compiles the graphs that it concerns. It reports false once ctx has ended.
func (w *Watcher) Next(ctx context.Context) bool {
	for {
		w.pause(ctx, min(max(restFactor*w.pollTook, shortestRest), longestRest))
		if ctx.Err() != nil {
			return false
		}
		now := w.poll(w.compiled)
		if now.differs(w.compiled) {
			w.compile(w.settle(ctx, now))
			return true
		}
		w.compiled = now
	}
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}

func (w *Watcher) poll(before snapshot) snapshot {
	began := time.Now()
	files, errs := cli.FindGraphs(w.paths)
	now := snapshot{files, make(map[string]look, len(before.looks))}
	for path, old := range before.looks {
		now.looks[path] = lookAt(path, old)
	}
	w.pollTook = time.Since(began)
	w.report(errs)
	return now
}

// report logs each problem once, for as long as it lasts.
func (w *Watcher) report(errs []error) {
	var problems []string
	for _, err := range errs {
		if !slices.Contains(w.problems, err.Error()) {
			w.log.Warn("cannot find graphs", "error", err.Error())
		}
		problems = append(problems, err.Error())
	}
	w.problems = problems
}

func (s snapshot) differs(other snapshot) bool {
	return !slices.Equal(s.files, other.files) || !maps.EqualFunc(s.looks, other.looks, func(a, b look) bool { return !a.differs(b) })
}

// settle waits for the end of a save, which may empty a file or move it away before it writes.
func (w *Watcher) settle(ctx context.Context, now snapshot) snapshot {
	for range maxQuiets {
		w.pause(ctx, quiet)
		before := now
		now = w.poll(before)
		if !now.differs(before) && !now.lacksTextOf(w.compiled) {
			break
		}
	}
	return now
}

func (s snapshot) lacksTextOf(before snapshot) bool {
	for path, old := range before.looks {
		if old.hasText() && !s.looks[path].hasText() {
			return true
		}
	}
	return false
}

// compile keeps each graph whose files are in now as they were when it was compiled.
func (w *Watcher) compile(now snapshot) {
	project := &compiler.Project{Root: w.root} // new, since it trusts the size and time of a document
	graphs, looks := map[string]graph{}, map[string]look{}
	for _, file := range now.files {
		g, known := w.graphs[file]
		if !known || g.changed(w.compiled, now) {
			g = compileFile(project, file, now)
		}
		graphs[file] = g
		for path := range g.reads {
			looks[path] = now.looks[path]
		}
	}
	w.graphs, w.compiled = graphs, snapshot{now.files, looks}
}

func (g graph) changed(before, now snapshot) bool {
	for path := range g.reads {
		if now.looks[path].differs(before.looks[path]) {
			return true
		}
	}
	return false
}

// compileFile adds to seen a look at each path that it lacks.
func compileFile(project *compiler.Project, file string, seen snapshot) graph {
	g := graph{server.Source{File: file}, map[string]bool{}}
	var mu sync.Mutex
	project.Watch = func(path string) {
		mu.Lock()
		defer mu.Unlock()
		g.reads[path] = true
		if _, known := seen.looks[path]; !known {
			seen.looks[path] = lookAt(path, look{})
		}
	}
	project.Watch(file)
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		g.Err = fmt.Errorf("`%s` is not a plain file", file)
		return g
	}
	g.Result, g.Err = project.CompileFile(file)
	if g.Err == nil {
		// Requests wait while a server takes new sources, so the plan is built here.
		_, _ = g.Result.Plan()
	}
	return g
}
