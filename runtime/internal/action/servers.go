//go:build !js

package action

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// maxSharedStart ends the start of a shared server that never answers. No
// attempt's timeout does, since other runs may be waiting for it.
const maxSharedStart = 15 * time.Minute

// servers are the sessions with MCP servers of one run, or the shared ones of a
// process. A session is kept, since a server may remember things between calls.
type servers struct {
	mu      sync.Mutex
	current map[settingsKey]*session
	open    map[*session]bool // these, and those that are still ending
}

// serverSettings are those of the server that a request is for.
func (r *request) serverSettings() map[string]any { return sched.Settings(r.Kind, r.args) }

func (r *request) sharesServer() bool { return r.serverSettings()["shared"] == true }

func (x *Executor) serversFor(r *request) *servers {
	if r.sharesServer() {
		return &x.shared
	}
	return &r.run.servers
}

// serverKey leaves out the server's name, so that graphs share a server whatever they call it.
func (r *request) serverKey() settingsKey {
	folder := ""
	if r.StartsProgram() { // another folder may have another program of that name
		folder, _ = filepath.Abs(filepath.Join(r.run.Dir, filepath.FromSlash(r.Dir))) // without a working folder, it cannot start
	}
	settings := r.serverSettings()
	return keyOf(folder, settings["command"], settings["env"], settings["dir"], settings["url"], settings["headers"], settings["auth"])
}

// connect gives the session for a request, once it is ready for calls.
func (all *servers) connect(ctx context.Context, x *Executor, r *request) (*session, *reply) {
	for {
		s := all.find(ctx, x, r)
		select {
		case <-s.started:
		case <-ctx.Done():
			got := failed(event.Connection, "%v", ctx.Err())
			got.lastWords = ", while the server was starting" + s.lastWords()
			return nil, &got
		}
		switch {
		case s.client != nil:
			return s, nil
		case s.refusal != nil:
			got := *s.refusal
			got.fault = new(*got.fault) // every attempt that waited has this failure
			return nil, &got
		}
		// The attempt that began it was cut off, and this one still has time.
	}
}

// find starts a session if there is none.
func (all *servers) find(ctx context.Context, x *Executor, r *request) *session {
	key := r.serverKey()
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.current[key]
	if s == nil {
		if all.current == nil {
			all.current, all.open = map[settingsKey]*session{}, map[*session]bool{}
		}
		s = startSession(ctx, x, r, all, key)
		all.current[key], all.open[s] = s, true
	}
	for _, secret := range r.run.Secrets.values() {
		s.secrets.Learn(secret)
	}
	return s
}

func (all *servers) hasSessions() bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	return len(all.current) > 0
}

// retire has the next call start a new session.
func (all *servers) retire(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.current[s.key] == s {
		delete(all.current, s.key)
	}
}

func (all *servers) forget(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.open, s)
}

// close returns once every program has ended.
func (all *servers) close() {
	all.mu.Lock()
	open := all.open
	all.current, all.open = nil, nil
	all.mu.Unlock()
	for s := range open {
		s.stop()
	}
	for s := range open {
		<-s.ended
	}
}
