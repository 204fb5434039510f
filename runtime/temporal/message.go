package temporal

import (
	"errors"

	"go.temporal.io/sdk/converter"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// The versions of these messages.
const (
	firstFormat = 1
	// semanticsFormat starts a run whose semantics are not version 1, or replaces timeouts.
	semanticsFormat = 2
	latestFormat    = semanticsFormat
)

// newOpening has the lowest format that suffices. A run that goes on needs no
// more than the first, since its journal has a format of its own.
func newOpening(r *request, s snapshot) opening {
	o := opening{Format: firstFormat, Request: r, Snapshot: s}
	if r != nil && journal.NeedsSecondFormat(r.Settings) {
		o.Format = semanticsFormat
	}
	return o
}

// opening is a workflow's input.
type opening struct {
	Format      int          `json:"format"`
	Request     *request     `json:"request,omitempty"` // nil if the run just goes on
	Snapshot    snapshot     `json:"snapshot"`
	Uncollected []sentResult `json:"uncollected,omitempty"`
}

// sentResult is the end of an attempt that is in a parcel.
type sentResult struct {
	AttemptID int    `json:"attempt_id"`
	Parcels   string `json:"parcels"`
}

// request starts, resumes or repairs a run.
type request struct {
	Type     event.Type      `json:"type"`
	Settings *event.Settings `json:"settings"`
	Answer   *answer         `json:"answer,omitempty"`
}

type answer struct {
	Interrupt string `json:"interrupt,omitempty"`
	Value     any    `json:"value"`
}

// settle makes JSON values of the inputs and settings, once they are decoded. The scheduler does so for an answer.
func (r *request) settle() *event.Error {
	if r.Settings == nil {
		r.Settings = &event.Settings{}
	}
	for _, values := range [...]map[string]any{r.Settings.Inputs, r.Settings.Env} {
		if _, err := jsonvalue.Settle(values); err != nil {
			return unreadable(err)
		}
	}
	return nil
}

// task is the input of an attempt's activity. It names secrets, and holds none.
type task struct {
	Attempt *sched.Attempt `json:"attempt"`
	Dir     string         `json:"dir,omitempty"`
	Secrets []string       `json:"secrets,omitempty"`
	// Since is the event at which the run last started or went on.
	Since int64 `json:"since"`
	// SmallResult says that the history has room only for a small result.
	SmallResult bool `json:"tight,omitempty"`
}

// closing is a workflow's result, or the details of its error.
type closing struct {
	// Status and Outputs are for those who read the result in Temporal. Large outputs are left out.
	Status  event.Status   `json:"status"`
	Outputs map[string]any `json:"outputs,omitempty"`
	// Refusal says that the request was refused, and the run is as it was.
	Refusal *event.Error `json:"refusal,omitempty"`
	// CutShort says why a run that had not ended could not go on.
	CutShort *event.Error `json:"cut_short,omitempty"`
	Snapshot snapshot     `json:"snapshot"`
}

// failure shows in Temporal under its code, and carries details for graphc.
func failure(code event.Code, message string, details converter.RawValue) error {
	return sdk.NewApplicationErrorWithOptions(clip(message), string(code), sdk.ApplicationErrorOptions{
		NonRetryable: true, Details: []any{details},
		Category: sdk.ApplicationErrorCategoryBenign, // the run reports it, so the worker need not
	})
}

// detailsOf finds the details in the error of a workflow, an update or an activity.
func detailsOf(err error) (details converter.RawValue, found bool) {
	var detailed interface {
		error
		HasDetails() bool
		Details(...any) error
	}
	found = errors.As(err, &detailed) && detailed.HasDetails() && detailed.Details(&details) == nil
	return details, found
}
