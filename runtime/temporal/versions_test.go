package temporal

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path"
	"testing"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

// The histories v1-zones-* are the first release's runs of ../testdata/format1/zones.graph.yaml.
func TestRunsKeepTheirSemantics(t *testing.T) {
	const under1, under2 = `{"hour":6,"reduced":6,"seen":["start 6","item 6","/echo/6/6"]}`, `"item 10","/echo/10/10"]}`
	restart := func(semantics int) func(*testing.T) opening {
		return func(t *testing.T) opening {
			o := recordedOpening(t, "failed")
			o.Request.Settings.Semantics = semantics
			return newOpening(o.Request, o.Snapshot)
		}
	}
	reopen := func(name string, how event.Type) func(*testing.T) opening {
		return func(t *testing.T) opening {
			return newOpening(&request{Type: how, Settings: &event.Settings{}}, recordedClosing(t, name).Snapshot)
		}
	}
	for name, c := range map[string]struct {
		opening func(*testing.T) opening
		status  event.Status
		text    string
	}{
		"failed":   {reopen("failed", event.RunResumed), event.Completed, under1},
		"degraded": {reopen("degraded", event.RepairStarted), event.Completed, under1},
		"paused":   {func(t *testing.T) opening { return recordedOpening(t, "paused") }, event.Completed, under1},
		"new":      {restart(int(expression.Semantics2)), event.Completed, under2},
		"newer":    {restart(int(expression.LatestSemantics) + 1), event.Failed, `"schema_version"`},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := newCluster(t)
			api := serve(t, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				fmt.Fprintf(w, `{"path": %q, "hour": %s}`, r.URL.Path, path.Base(r.URL.Path))
			})
			cluster.startWorker(Config{Secret: func(string) string { return api }})
			o := c.opening(t)
			execution, problem := cluster.open(t.Context(), cluster.id(), cluster.taskQueue, o, enumspb.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE)
			if problem != nil {
				t.Fatal(problem)
			}
			outcome, problem := cluster.follow(t.Context(), &follower{id: cluster.id(), execution: execution, seen: o.Snapshot.Through, mayPause: true})
			run := holding(settle(&runtime.Run{}, outcome, problem))
			if run.Status == event.Paused {
				run = cluster.resume(&runtime.Answer{Value: true})
			}
			want(t, run, c.status, c.text)
		})
	}
}

func recordedOpening(t *testing.T, name string) opening {
	o, _ := recordedEnds(t, name)
	return *o
}

func recordedClosing(t *testing.T, name string) closing {
	_, c := recordedEnds(t, name)
	return *c
}

// recordedEnds gives a history's input, and its result if it has closed.
func recordedEnds(t *testing.T, name string) (*opening, *closing) {
	data, err := os.ReadFile("testdata/v1-zones-" + name + "-1.json")
	check(t, err)
	history, err := client.HistoryFromJSON(bytes.NewReader(data), client.HistoryJSONOptions{})
	check(t, err)
	first, last := history.Events[0], history.Events[len(history.Events)-1]
	o, problem := decode[opening](converter.NewRawValue(first.GetWorkflowExecutionStartedEventAttributes().Input.Payloads[0]))
	if problem != nil {
		t.Fatal(problem)
	}
	results := append(last.GetWorkflowExecutionCompletedEventAttributes().GetResult().GetPayloads(),
		last.GetWorkflowExecutionFailedEventAttributes().GetFailure().GetApplicationFailureInfo().GetDetails().GetPayloads()...)
	if len(results) == 0 {
		return o, nil
	}
	c, problem := decode[closing](converter.NewRawValue(results[0]))
	if problem != nil {
		t.Fatal(problem)
	}
	return o, c
}
