package temporal

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
)

// Config says what a worker can do. Any worker of a task queue may get any
// attempt, so give them all the same. The zero value serves.
type Config struct {
	// Funcs, Secret and Transport are as in [runtime.Config].
	Funcs     map[string]runtime.Func
	Secret    func(name string) string
	Transport http.RoundTripper
	// AllowExec lets plans start programs, through `exec` or an MCP `command`, and send the worker's files.
	AllowExec bool
	// Dir stands for the graph's folder. By default that has the path that it
	// had where the run was started.
	Dir string
}

// stopGrace is how long a worker that stops lets its attempts go on.
const stopGrace = 5 * time.Second

// WorkerOptions are those under which the runs of a worker that stops or dies
// move to another soonest. Others work too.
func WorkerOptions() worker.Options {
	return worker.Options{StickyScheduleToStartTimeout: 2 * time.Second, WorkerStopTimeout: 2 * stopGrace}
}

// Register adds graphc's workflows and activities to a worker. Call release once
// the worker has stopped: it ends the sessions with MCP servers.
func Register(registry worker.Registry, config Config) (release func()) {
	h := newHost(config)
	registry.RegisterWorkflowWithOptions(h.run, workflow.RegisterOptions{Name: runWorkflow})
	registry.RegisterActivityWithOptions(h.attempt, activity.RegisterOptions{Name: attemptActivity})
	registry.RegisterWorkflowWithOptions(parcel, workflow.RegisterOptions{Name: parcelWorkflow})
	registry.RegisterActivityWithOptions(fetchForRun, activity.RegisterOptions{Name: fetchActivity})
	return func() {
		h.sessions.endAll()
		h.executor.Close()
	}
}

// host is graphc's part of one worker.
type host struct {
	Config
	executor *action.Executor
	sessions sessions
}

func newHost(config Config) *host {
	if config.Secret == nil {
		config.Secret = os.Getenv
	}
	return &host{Config: config, executor: action.NewExecutor(maps.Clone(config.Funcs), config.Transport)}
}

const execNotAllowed = "starts a program, which the worker does not allow (--allow-exec)"

// A worker cannot know that a plan's paths were ever held to a root, so they could name any of its files.
const filesNotAllowed = "sends one of the worker's files, which the worker does not allow (--allow-exec)"

// check refuses a plan that this worker could not run to its end.
func (h *host) check(p *plan.Plan, secrets []string) *event.Error {
	if !h.AllowExec && p.StartsPrograms() {
		return &event.Error{Code: event.InvalidGraph, Message: fmt.Sprintf("`%s` %s", p.Main().Name, execNotAllowed)}
	}
	if err := cmp.Or(refuseFolder(p), refuseCallback(p), refuseThread(p), h.refuseFiles(p), h.executor.Check(p)); err != nil {
		return err
	}
	_, err := h.readSecrets(secrets)
	return err
}

func (h *host) refuseFiles(p *plan.Plan) *event.Error {
	for user, a := range action.All(p) {
		if !h.AllowExec && a.Kind == plan.HTTP && (a.Args["body_file"] != nil || a.Args["files"] != nil) {
			return &event.Error{Code: event.InvalidGraph, Message: fmt.Sprintf("`%s` %s", user, filesNotAllowed)}
		}
	}
	return nil
}

// refuseFolder refuses a plan that needs `run.dir`.
func refuseFolder(p *plan.Plan) *event.Error {
	if use := p.FolderUse(); use != "" {
		return &event.Error{Code: event.InvalidGraph, Message: use + ", and a run on Temporal has no folder of its own: its attempts may be made on different hosts"}
	}
	return nil
}

func (h *host) readSecrets(names []string) (*action.Secrets, *event.Error) {
	secrets, err := action.ReadSecrets(names, h.Secret)
	if err != nil {
		err.Message = "on the worker, " + err.Message
	}
	return secrets, err
}
