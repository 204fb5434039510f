package temporal

// A task queue goes on listing a worker for minutes after it has left. A
// workflow task that nobody starts is the sure sign that there is none.

import (
	"context"
	"fmt"
	"time"

	enumspb "go.temporal.io/api/enums/v1"

	"github.com/graphc/graphc/runtime/event"
)

// How long a run goes without a worker before the caller hears of it, and before the wait for its stop is given up.
const (
	noticeAfter = 2 * time.Second
	giveUpAfter = 10 * time.Second
)

const lookEvery = 2 * time.Second

// unattended gives a run's task queue once the same workflow task has waited there for some time.
func (c *Client) unattended(ctx context.Context, id string, patience time.Duration) <-chan string {
	found := make(chan string, 1)
	go func() {
		var scheduled time.Time // by the server's clock, so it only tells tasks apart
		for waited := time.Duration(0); ; waited += lookEvery {
			select {
			case <-ctx.Done():
				return
			case <-time.After(lookEvery):
			}
			run, err := c.temporal.DescribeWorkflow(ctx, id, "")
			if err != nil {
				continue // whoever waits for the run learns of that
			}
			switch task := run.RawResponse.GetPendingWorkflowTask(); {
			case task.GetState() != enumspb.PENDING_WORKFLOW_TASK_STATE_SCHEDULED:
				scheduled = time.Time{}
			case !task.GetScheduledTime().AsTime().Equal(scheduled):
				scheduled, waited = task.GetScheduledTime().AsTime(), 0
			case waited >= patience:
				found <- run.TaskQueueName
				return
			}
		}
	}()
	return found
}

func stopAwaitsWorker(id, taskQueue string) *event.Error {
	return &event.Error{Code: event.StaleState, Message: fmt.Sprintf("run `%s` was asked to stop, and will do so once a worker serves the task queue %q", id, taskQueue)}
}
