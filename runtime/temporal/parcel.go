package temporal

// A parcel is a workflow that returns its input. It holds a payload for which a
// run's history has no room, or none yet: a page of the journal, or the large
// result of one of many attempts. Any client can read it, through its own codec.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/graphc/graphc/runtime/event"
)

func parcel(_ workflow.Context, content converter.RawValue) (converter.RawValue, error) {
	return content, nil
}

// parcelName depends on the content, so that to send it twice does no harm. No run's id has a slash.
func parcelName(id string, content []byte) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%s/%x", id, sum[:16])
}

func (s span) parcelID() string { return fmt.Sprintf("%s/%d", s.Parcels, s.Offset) }

// sendParcel is for activities.
func sendParcel(ctx context.Context, at span, content converter.RawValue) error {
	c, options := activity.GetClient(ctx), client.StartWorkflowOptions{ID: at.parcelID(), TaskQueue: activity.GetInfo(ctx).TaskQueue}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	_, err := c.ExecuteWorkflow(ctx, options, parcelWorkflow, content)
	return err
}

// sendPages sends all of a journal but its first page. It is a local activity,
// whose input no history holds.
func sendPages(ctx context.Context, name string, record []byte) error {
	for at := (span{Parcels: name, Offset: pageSize}); at.Offset < len(record); at.Offset += pageSize {
		if err := sendParcel(ctx, at, encode(pageOf(record, at))); err != nil {
			return err
		}
	}
	return nil
}

// fetch reads a parcel, or else asks an execution for a page of its journal.
func fetch(ctx context.Context, c client.Client, id string, want span) (content converter.RawValue, _ *event.Error) {
	bounded, cancel := context.WithTimeout(ctx, workerTimeout)
	defer cancel()
	var err error
	if want.Parcels != "" {
		err = c.GetWorkflow(bounded, want.parcelID(), "").Get(bounded, &content)
	} else if answer, failed := c.QueryWorkflow(bounded, id, want.Execution, journalQuery, encode(want)); failed != nil {
		err = failed
	} else {
		err = answer.Get(&content)
	}
	switch {
	case err == nil:
		return content, nil
	case ctx.Err() == nil && (bounded.Err() != nil || isUnanswered(err)):
		return content, &event.Error{Code: event.StorageTransient, Message: fmt.Sprintf("no worker answered for run `%s`: is one running on its task queue?", id), Err: err}
	}
	return content, serverError(id, err)
}

// fetchForRun is the activity that brings a parcel or a page into a run's history.
func fetchForRun(ctx context.Context, input converter.RawValue) (content converter.RawValue, _ error) {
	want, err := decode[span](input)
	if err == nil {
		content, err = fetch(ctx, activity.GetClient(ctx), activity.GetInfo(ctx).WorkflowExecution.ID, *want)
	}
	if err != nil {
		return content, err
	}
	return content, nil
}

func scheduleFetch(ctx workflow.Context, want span) workflow.Future {
	timeout := workerTimeout
	if want.Parcels != "" {
		timeout = heartbeatTimeout // it takes no time, so this notices a dead worker
	}
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: timeout, RetryPolicy: &sdk.RetryPolicy{MaximumAttempts: 10, MaximumInterval: 10 * time.Second},
	}), fetchActivity, encode(want))
}
