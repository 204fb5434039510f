package sched

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// scope gives an expression its names. Each value is built only if it is read.
type scope struct {
	machine *Machine
	frame   *frame
	values  state.Values
	cause   *fall // `error`
	job     *job  // `result`, `meta`, `item` and `index`
}

func (s *scope) State(key string) any { return s.values.Get(key) }

func (s *scope) Value(name string) any {
	switch name {
	case "inputs":
		return s.frame.inputs
	case "state":
		return s.values.All()
	case "env":
		return s.machine.envOf(s.frame.graph)
	case "run":
		return s.run()
	case "error":
		return s.cause.value()
	}
	if s.job == nil {
		return nil
	}
	switch name {
	case "result":
		return s.job.result
	case "meta":
		meta := map[string]any{"attempts": s.job.attempts, "finished_at": timeText(s.job.at)}
		maps.Copy(meta, s.job.meta)
		return meta
	case "item":
		return s.job.item
	case "index":
		return s.job.index
	}
	return nil
}

func (s *scope) run() map[string]any {
	m := s.machine
	if m.run == nil {
		m.run = map[string]any{"id": m.runID, "started_at": timeText(m.started)}
	}
	hasDir, end := m.settings.Folder != "" && s.frame.graph.readsDir(), s.frame.closes
	if !hasDir && end == nil {
		return m.run
	}
	run := maps.Clone(m.run)
	if hasDir {
		run["dir"] = m.settings.Folder
	}
	if end != nil {
		run["status"], run["error"] = string(end.status), end.errorValue()
	}
	return run
}

// stateTime is a time as the state holds it.
func stateTime(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

func timeText(t time.Time) string { return stateTime(t).Format(time.RFC3339Nano) }

// pick evaluates an edge. The key and the node's path are for its errors.
func (e *edge) pick(s *scope, key, path string) (*route, *event.Error) {
	refuse := func(code event.Code, format string, args ...any) (*route, *event.Error) {
		place := "`" + key + "`"
		if path != "" {
			place += " of `" + path + "`"
		}
		return nil, &event.Error{Code: code, Node: path, Message: "in " + place + ": " + fmt.Sprintf(format, args...)}
	}
	if e.choose == nil {
		for i := range e.routes {
			r := &e.routes[i]
			if r.when == nil {
				return r, nil
			}
			holds, err := r.when.Test(s)
			if err != nil {
				return refuse(event.EdgeCondition, "%v", err)
			}
			if holds {
				return r, nil
			}
		}
		return refuse(event.EdgeCondition, "no condition holds")
	}
	chosen, err := e.choose.Eval(s)
	if err != nil {
		return refuse(event.EdgeCondition, "%v", err)
	}
	var among []string
	for i := range e.routes {
		if name, ok := chosen.(string); ok && name == e.routes[i].names[0] {
			return &e.routes[i], nil
		}
		among = append(among, e.routes[i].names[0])
	}
	return refuse(event.InvalidRoute, "`choose` gave %s, which is not among %s", excerpt(chosen), strings.Join(among, ", "))
}

// excerpt shows the start of a value in a message.
func excerpt(value any) string {
	const longest = 120
	data, _ := jsonvalue.Encode(value) // a JSON value always encodes
	if len(data) <= longest {
		return string(data)
	}
	return strings.ToValidUTF8(string(data[:longest]), "") + "…"
}
