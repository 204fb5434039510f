package scenario

// A mock is a list in the order of a scenario's attempts, which is not that of a
// real run. So a run is recorded by playing it: the scenario runs with the stored
// run in place of mocks, and each reply is written down as it is asked for. The
// file is then read back and run, and is given only if it ends as the run did.

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// StoredRun is a run to record, as an engine's Plan and History give it.
type StoredRun struct {
	ID     string
	Plan   *plan.Plan
	Events []event.Event
	// Secret gives the value of a secret, so that it is masked in inputs and answers
	// too. Results are masked already. It may be nil.
	Secret func(name string) string
}

// Record returns a file of scenarios, to be saved at path, whose one test passes
// and ends as the run did. Graph is the path of the run's graph. If the run cannot
// be recorded, the error is [event.InvalidInput] and says why.
func Record(project *compiler.Project, run StoredRun, graph, path string) ([]byte, error) {
	data, err := record(project, run, graph, path)
	if err != nil {
		return nil, admit.InvalidInput("run `%s` cannot be recorded: %v", run.ID, err)
	}
	return data, nil
}

// recording is a stored run on its way into a file.
type recording struct {
	StoredRun
	project   *compiler.Project
	path      string
	graph     string // from the file's folder
	outcome   *event.Outcome
	exchanges []sched.Exchange
	thread    map[string]any // after the run
	secrets   *action.Secrets
}

func record(project *compiler.Project, run StoredRun, graph, path string) ([]byte, error) {
	if err := checkRecordable(run.Events); err != nil {
		return nil, err
	}
	c := &recording{StoredRun: run, project: project, path: path, graph: relativeTo(path, graph)}
	if err := c.replay(); err != nil {
		return nil, err
	}
	// Most runs end alike however they are timed, and read better without `takes`.
	data, differing, err := c.write(false)
	if err != nil || differing > 0 {
		if timed, stillDiffering, timedErr := c.write(true); timedErr == nil && (err != nil || stillDiffering < differing) {
			data, err = timed, nil
		}
	}
	return data, err
}

func checkRecordable(events []event.Event) error {
	const advice = ", which a scenario cannot be: rerun it, and record the new run"
	if len(events) == 0 {
		return errors.New("it has no events")
	}
	switch last := events[len(events)-1].Outcome; {
	case last == nil:
		return errors.New("it has not ended")
	case last.Status == event.Stopped:
		return errors.New("it is stopped: resume it first")
	}
	for _, e := range events[:len(events)-1] {
		switch {
		case e.Type == event.RepairStarted:
			return errors.New("it was repaired" + advice)
		case e.Outcome != nil && e.Outcome.Status == event.Failed:
			return errors.New("it was resumed after it had failed" + advice)
		}
	}
	return nil
}

// relativeTo gives the path of a graph from the folder of a file, where there is one.
func relativeTo(file, graph string) string {
	folder, folderErr := filepath.Abs(filepath.Dir(file))
	whole, graphErr := filepath.Abs(graph)
	relative, err := filepath.Rel(folder, whole)
	if errors.Join(folderErr, graphErr, err) != nil {
		return filepath.ToSlash(whole)
	}
	return filepath.ToSlash(relative)
}

func (c *recording) replay() error {
	program, err := sched.Load(c.Plan)
	if err != nil {
		return err
	}
	m, exchanges, err := sched.Exchanges(program, c.ID, c.Events)
	if err != nil {
		return err
	}
	c.outcome, c.exchanges, c.secrets = m.Outcome(), exchanges, new(action.Secrets)
	if c.Secret != nil {
		c.secrets = action.KnownSecrets(program.Secrets, c.Secret)
	}
	if thread := m.Thread(); thread != nil {
		c.thread, _ = m.ThreadAfter(thread.Values)
	}
	return nil
}

// clean gives a value as a scenario has it: without secrets, and with the scenario's `run.dir`.
func (c *recording) clean(value any) any {
	value = c.secrets.MaskValue(value)
	if folder := c.Events[0].Settings.Folder; folder != "" {
		return mapText(value, func(text string) string { return strings.ReplaceAll(text, folder, runDir) })
	}
	return value
}

// write also counts the values that it leaves out of `expect`, since the scenario gives others.
func (c *recording) write(timed bool) (data []byte, differing int, err error) {
	given := c.setting()
	suite, err := c.read(c.file(given, nil))
	if err != nil {
		return nil, 0, err
	}
	source := newPlayback(c, suite, timed)
	played := suite.play(suite.tests[0])
	if err := c.compare(played); err != nil {
		return nil, 0, err
	}
	expect, leftOut := c.expectation(played)
	data = c.file(given.with("mocks", source.section(false)).with("approvals", source.section(true)).with("expect", expect), leftOut)
	if suite, err = c.read(data); err != nil {
		return nil, 0, err
	}
	played = suite.play(suite.tests[0])
	if err := c.compare(played); err != nil {
		return nil, 0, err
	}
	if problems := suite.tests[0].expect.check(played); len(problems) > 0 {
		return nil, 0, c.diverges(problems[0].Message)
	}
	return data, len(leftOut), nil
}

func (c *recording) read(data []byte) (*Suite, error) {
	suite := Read(c.project, c.path, data)
	if len(suite.Diagnostics) > 0 {
		return nil, fmt.Errorf("its scenario would have a mistake: %s", suite.Diagnostics[0].Message)
	}
	return suite, nil
}

// compare refuses a scenario that takes another path than the run did.
func (c *recording) compare(played *run) error {
	if played.stuck != nil {
		return c.diverges(played.stuck.Message)
	}
	got, want := played.outcome, c.outcome
	if got.Status != want.Status || (want.Error != nil && (got.Error.Code != want.Error.Code || got.Error.Node != want.Error.Node)) {
		return c.diverges("it is " + describeEnd(got))
	}
	if !slices.Equal(sortedKeys(played.trail.ran), c.ran()) {
		return c.diverges("other nodes run")
	}
	if !slices.Equal(failedNodes(got), failedNodes(want)) {
		return c.diverges("other nodes fail")
	}
	return nil
}

func (c *recording) diverges(how string) error {
	why := "The graph may have changed since, or the run turned on something that a scenario lacks, such as its id or its exact timing"
	if c.outcome.Status == event.Paused {
		why = "Answer its questions first"
	}
	return fmt.Errorf("as a scenario, %s. %s", c.secrets.Mask(how), why)
}

func (c *recording) ran() []string {
	ran := map[string]bool{}
	for i := range c.Events {
		if e := &c.Events[i]; e.Type == event.NodeStarted && !e.Skipped {
			ran[e.Node] = true
		}
	}
	return sortedKeys(ran)
}

func failedNodes(o *event.Outcome) (nodes []string) {
	for _, failure := range o.Failures {
		nodes = append(nodes, failure.Node+" "+string(failure.Code))
	}
	slices.Sort(nodes)
	return nodes
}

// setting is what the run started with.
func (c *recording) setting() mapping {
	settings := c.Events[0].Settings
	given := mapping{{"name", "run " + c.ID}, {"started_at", c.Events[0].At.UTC().Format("2006-01-02T15:04:05.999Z")}}
	given = given.with("inputs", sorted(c.clean(settings.Inputs))).with("env", sorted(c.clean(c.variables())))
	if settings.Thread != nil {
		given = given.with("thread", sorted(c.clean(settings.Thread.Values)))
	}
	return given
}

// variables leaves out a setting for which the graphs took different defaults, since it was not set.
func (c *recording) variables() map[string]any {
	recorded := c.Events[0].Settings.Env
	env := maps.Clone(recorded)
	for key := range recorded {
		if at := strings.LastIndex(key, "/"); at >= 0 {
			delete(env, key)
			if name := key[at+1:]; c.isDefault(name, recorded[name]) {
				delete(env, name)
			}
		}
	}
	return env
}

func (c *recording) isDefault(name string, value any) bool {
	return slices.ContainsFunc(c.Plan.Graphs, func(g *plan.Graph) bool {
		return slices.ContainsFunc(g.Env, func(setting plan.Input) bool {
			return setting.Name == name && !setting.Required && jsonvalue.Equal(setting.Default, value)
		})
	})
}

// expectation has what the run and its scenario agree on, and names the rest.
func (c *recording) expectation(played *run) (expect mapping, leftOut []string) {
	agreed := func(section string, want, got map[string]any) (same mapping) {
		for _, name := range sortedKeys(want) {
			if value := c.clean(want[name]); jsonvalue.Equal(value, got[name]) {
				same = append(same, pair{name, value})
			} else {
				leftOut = append(leftOut, section+"."+name)
			}
		}
		return same
	}
	expect = mapping{{"status", string(c.outcome.Status)}}
	if err := c.outcome.Error; err != nil {
		fields := mapping{{"code", string(err.Code)}}
		if played.trail.ran[err.Node] {
			fields = append(fields, pair{"node", err.Node})
		}
		expect = expect.with("error", fields)
	}
	var ran []any
	for _, node := range c.ran() {
		ran = append(ran, node)
	}
	if ran != nil {
		expect = append(expect, pair{"ran", ran})
	}
	expect = expect.with("outputs", agreed("outputs", c.outcome.Outputs, played.outcome.Outputs))
	if main := played.suite.plan.Main(); main.Thread != nil {
		carried := maps.Clone(c.thread)
		maps.DeleteFunc(carried, func(key string, _ any) bool { return !slices.Contains(main.Thread.Keys, key) })
		after, _ := played.machine.ThreadAfter(played.threadBefore())
		expect = expect.with("thread", agreed("thread", carried, after))
	}
	return expect, leftOut
}

func (c *recording) file(test mapping, leftOut []string) []byte {
	head := ""
	if leftOut != nil {
		head = "# Not in `expect`, since a scenario has its own times and ids, and gives another value: " + strings.Join(leftOut, ", ") + "\n"
	}
	return append([]byte(head), asYAML(mapping{{"graph", c.graph}, {"tests", []any{test}}})...)
}
