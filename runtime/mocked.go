package runtime

import (
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/driver"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// mockedDriver gives a driver that has no executor, and so cannot make a real call. It has no machine yet.
func (e *Engine) mockedDriver(id string, p *plan.Plan, settings *event.Settings, onEvent func(event.Event)) (*driver.Driver, *event.Error) {
	if e.mocks == nil {
		return nil, admit.InvalidInput("run `%s` was started with mocks, and this engine has none", id)
	}
	player, err := e.mocks.Open(p, settings)
	if err != nil {
		return nil, err
	}
	return &driver.Driver{Mocks: player, Run: &action.Run{Secrets: new(action.Secrets)}, OnEvent: onEvent}, nil
}

// mockedDriverToGoOn replays the run with its mocks looking on.
func (e *Engine) mockedDriverToGoOn(stored *storedRun, options sched.RestoreOptions, onEvent func(event.Event)) (*driver.Driver, *event.Error) {
	d, err := e.mockedDriver(stored.id, stored.plan.Plan, &stored.settings, onEvent)
	if err != nil {
		return nil, err
	}
	options.Follow = d.Mocks.Follow
	d.Machine, err = stored.restore(options)
	return d, err
}
