package server

// A stream reads its events from the store, at its client's pace. The run only
// nudges it, so no client can hold a run up, and a run of another process can be
// followed in the same way.

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const (
	pollEvery = 250 * time.Millisecond
	keepAlive = 15 * time.Second
	// orphanWait is how long a stream waits for a server to take a killed run over.
	orphanWait = 5 * tendEvery
	// A client that falls this many tokens behind loses some. The one that asked for the run may fall further.
	backlog, ownBacklog = 256, 1 << 16
)

// listener is told of a run's events.
type listener struct {
	nudge   chan struct{}
	backlog int
	mu      sync.Mutex
	tokens  []event.Event // not in the store, so lost to a client that falls behind
}

func (l *listener) addToken(token event.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.tokens) < l.backlog {
		l.tokens = append(l.tokens, token)
	}
}

type listeners struct {
	mu    sync.RWMutex
	byRun map[string][]*listener
}

func (all *listeners) add(id string, backlog int) (l *listener, remove func()) {
	l = &listener{nudge: make(chan struct{}, 1), backlog: backlog}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byRun == nil {
		all.byRun = map[string][]*listener{}
	}
	all.byRun[id] = append(all.byRun[id], l)
	return l, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if all.byRun[id] = slices.DeleteFunc(all.byRun[id], func(other *listener) bool { return other == l }); len(all.byRun[id]) == 0 {
			delete(all.byRun, id)
		}
	}
}

func (all *listeners) tell(id string, e *event.Event) {
	all.mu.RLock()
	defer all.mu.RUnlock()
	for _, l := range all.byRun[id] {
		if e.Type == event.Token {
			l.addToken(*e)
		}
		take(l.nudge)
	}
}

// follower is one client's stream.
type follower struct {
	*server
	w        io.Writer
	id       string
	sent     int64
	tokens   []event.Event // taken from the listener, and not yet sent
	killedAt time.Time
	err      error // of the first write that failed
}

func (s *server) stream(w http.ResponseWriter, r *http.Request) error {
	f := &follower{server: s, w: w, id: r.PathValue("id")}
	row, err := s.Engine.Row(r.Context(), f.id)
	if err != nil {
		return err
	}
	if f.sent, err = strconv.ParseInt(cmp.Or(r.Header.Get("Last-Event-ID"), "0"), 10, 64); err != nil || f.sent < 0 || f.sent > row.Seq {
		return invalid("`Last-Event-ID` is the id of one of the run's %d events", row.Seq)
	}
	l, leave, err := s.listen(f.id, backlog)
	if err != nil {
		return err
	}
	defer leave()
	f.serve(w, r, l)
	return nil
}

// listen takes one of the server's streams.
func (s *server) listen(id string, backlog int) (l *listener, leave func(), _ error) {
	if !take(s.streams) {
		return nil, nil, refuse(http.StatusTooManyRequests, "rate_limited", "this server has its %d streams open", maxStreams)
	}
	l, remove := s.listeners.add(id, backlog)
	return l, func() {
		remove()
		<-s.streams
	}, nil
}

// serve sends events until the run ends or pauses, or the client or the server leaves.
func (f *follower) serve(w http.ResponseWriter, r *http.Request, l *listener) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	poll, alive := time.NewTicker(pollEvery), time.NewTicker(keepAlive)
	defer poll.Stop()
	defer alive.Stop()
	for f.catchUp(r, l) && http.NewResponseController(w).Flush() == nil {
		select {
		case <-l.nudge:
		case <-poll.C:
		case <-alive.C:
			_, f.err = io.WriteString(w, ": still here\n\n")
		case <-f.closing:
			return
		case <-r.Context().Done():
			return
		}
	}
}

// catchUp sends what is new, and reports whether more is to come.
func (f *follower) catchUp(r *http.Request, l *listener) bool {
	f.tokens = append(f.tokens, l.takeTokens()...)
	row, err := f.Engine.Row(r.Context(), f.id)
	var outcome *event.Outcome // of the last event
	var late []event.Event
	ended := err == nil && row.Status != event.Running && row.Status != event.Killed
	if err == nil && (row.Seq > f.sent || ended) { // the last event has the outcome, sent or not
		for e, failure := range f.Engine.Events(r.Context(), f.id, min(f.sent, row.Seq-1)) {
			if err = failure; err != nil || f.err != nil {
				break
			}
			outcome = e.Outcome
			late = f.sendEvent(&e, append(late, l.takeTokens()...))
		}
	}
	f.sendTokens(f.tokens, func(event.Event) bool { return true })
	f.tokens = late
	if row.Status != event.Killed {
		f.killedAt = time.Time{}
	} else if f.killedAt.IsZero() {
		f.killedAt = time.Now()
	} else if time.Since(f.killedAt) > orphanWait {
		err = refuse(http.StatusConflict, "run_killed", "the process that had the run is gone, and no server has taken it over: resume it")
	}
	if err == nil && outcome != nil && outcome.Error != nil {
		err = runFailure(f.id, outcome.Error)
	}
	if err != nil {
		if _, isOwn := errors.AsType[*problem](err); !isOwn {
			f.logFailure(r, err)
		}
		f.send("", "error", map[string]problem{"error": f.told(err)})
	}
	return err == nil && outcome == nil && f.err == nil
}

func (l *listener) takeTokens() (tokens []event.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	tokens, l.tokens = l.tokens, nil
	return tokens
}

// sendEvent puts each token between the start and the end of its attempt. A late one,
// which came while the events were being read, may be of an attempt that they lack.
// So unless this event ends its attempt, it is returned to wait.
func (f *follower) sendEvent(e *event.Event, late []event.Event) []event.Event {
	if e.Seq <= f.sent {
		return late
	}
	ends := func(token event.Event) bool { return token.AttemptID == e.AttemptID && e.Type != event.AttemptStarted }
	f.tokens = f.sendTokens(f.tokens, ends)
	late = f.sendTokens(late, ends)
	f.send(fmt.Sprintf("id: %d\n", e.Seq), e.Type, e)
	f.sent = e.Seq
	return late
}

// sendTokens returns those that are not due.
func (f *follower) sendTokens(tokens []event.Event, due func(event.Event) bool) []event.Event {
	return slices.DeleteFunc(tokens, func(token event.Event) bool {
		if due(token) {
			f.send("", event.Token, token)
		}
		return due(token)
	})
}

func (f *follower) send(idLine string, kind event.Type, value any) {
	if f.err == nil {
		_, f.err = fmt.Fprintf(f.w, "%sevent: %s\ndata: %s\n\n", idLine, kind, jsonvalue.Text(value))
	}
}
