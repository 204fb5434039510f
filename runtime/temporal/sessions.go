package temporal

import (
	"sync"
	"time"

	"github.com/graphc/graphc/runtime/internal/action"
)

// sessionIdle ends the sessions of a run whose end another worker saw.
const sessionIdle = 10 * time.Minute

// runPeriod is a run from a start or a resume until it ends or pauses.
type runPeriod struct {
	run   string
	since int64
}

// sessions lets the attempts of one period on this worker share their MCP servers.
type sessions struct {
	mu   sync.Mutex
	open map[runPeriod]*session
}

type session struct {
	run   *action.Run
	users int
	idle  *time.Timer
}

// use returns what the period's attempts share, which is fresh for the first of them.
func (all *sessions) use(key runPeriod, fresh *action.Run) (shared *action.Run, done func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[runPeriod]*session{}
	}
	s := all.open[key]
	if s == nil {
		s = &session{run: fresh, idle: time.AfterFunc(sessionIdle, func() { all.end(key) })}
		all.open[key] = s
	}
	s.users++
	return s.run, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		s.users--
		s.idle.Reset(sessionIdle)
	}
}

// end leaves alone sessions that are in use.
func (all *sessions) end(key runPeriod) {
	all.mu.Lock()
	s := all.open[key]
	if s == nil || s.users > 0 {
		all.mu.Unlock()
		return
	}
	delete(all.open, key)
	all.mu.Unlock()
	s.close()
}

func (all *sessions) endAll() {
	all.mu.Lock()
	open := all.open
	all.open = nil
	all.mu.Unlock()
	for _, s := range open {
		s.close()
	}
}

func (s *session) close() {
	s.idle.Stop()
	s.run.Close()
}
