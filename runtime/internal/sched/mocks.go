package sched

import (
	"maps"
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// mocksKey is where a mocked run's [event.Settings.Env] has its mocks. No setting can have this name.
const mocksKey = "/scenario"

// Mocks is what a run on an engine records of its scenario.
type Mocks struct {
	Name, Text string
	Graphs     []string // as for [Machine.MockGraphs], so that any replay knows them
}

// IsMocked reports whether a run that started with these settings is mocked.
func IsMocked(settings *event.Settings) bool { return settings.Env[mocksKey] != nil }

// SetMocks records the mocks in the settings of a new run.
func SetMocks(settings *event.Settings, mocks Mocks) {
	graphs := []any{}
	for _, path := range mocks.Graphs {
		graphs = append(graphs, path)
	}
	if settings.Env == nil {
		settings.Env = map[string]any{}
	}
	settings.Env[mocksKey] = map[string]any{"name": mocks.Name, "text": mocks.Text, "graphs": graphs}
}

// MocksOf returns what [SetMocks] recorded.
func MocksOf(settings *event.Settings) (mocks Mocks) {
	recorded, _ := settings.Env[mocksKey].(map[string]any)
	mocks.Name, _ = recorded["name"].(string)
	mocks.Text, _ = recorded["text"].(string)
	graphs, _ := recorded["graphs"].([]any)
	for _, value := range graphs {
		path, _ := value.(string)
		mocks.Graphs = append(mocks.Graphs, path)
	}
	return mocks
}

// WithoutMocks returns those of a run's recorded settings that its graph declares.
func WithoutMocks(env map[string]any) map[string]any {
	env = maps.Clone(env)
	delete(env, mocksKey)
	return env
}

// Now is the latest time that an input has brought.
func (m *Machine) Now() time.Time { return m.now }
