// Package temporal runs plans on a Temporal cluster.
//
// [Register] adds graphc to a worker, and a [Client] starts and follows runs.
//
// A run is a workflow with the run's id. The workflow drives the scheduler of
// the local engine, and each attempt is one activity. It stays open while the
// run goes on or is paused. Otherwise it closes with a snapshot, the plan and
// the journal, from which a resume or a repair starts the next execution, just
// as a long run does when it continues as new.
package temporal

import (
	"fmt"
	"strings"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// DefaultTaskQueue is the one that graphc-temporal uses unless told otherwise.
const DefaultTaskQueue = "graphc"

// Histories hold these names.
const (
	runWorkflow     = "graphc.run"
	attemptActivity = "graphc.attempt"
	parcelWorkflow  = "graphc.parcel"
	fetchActivity   = "graphc.fetch"
	resumeUpdate    = "graphc.resume"
	stopSignal      = "graphc.stop"
	journalQuery    = "graphc.journal"
	deadLettersMemo = "dead_letters"
)

// A server terminates a workflow that passes 2 MiB in a payload, 4 MiB in a
// workflow task, or 50 MiB or 51,200 events of history. These limits keep every
// run within those. They decide what a workflow does, so runs in flight depend
// on them: change one only under workflow.GetVersion.
const (
	maxPayload = 1 << 20   // a request, a result, or a run's inputs
	maxAnswer  = 256 << 10 // it may travel with a plan and a page
	maxPlan    = 512 << 10 // compressed
	pageSize   = 768 << 10 // of a journal; in base64 it is one maxPayload
	maxPerTask = 3 << 20   // of the requests that one workflow task schedules

	// No activity starts in a full history. What is left of the 50 MiB takes the
	// results of those in flight, the snapshot, and the latest workflow task,
	// which the size that the server reports may leave out.
	fullHistory       = 14 << 20
	fullHistoryEvents = 10_000
	maxLarge          = 12  // attempts that may return maxPayload
	maxSmall          = 500 // attempts that return up to smallResult, or else a parcel
	smallResult       = 16 << 10
	maxFetching       = 4

	// The next execution reads the journal into its own history, and restores
	// the run from it within one workflow task.
	maxJournal         = 8 << 20
	maxUnpackedJournal = 256 << 20
)

// heartbeatTimeout and the five seconds for which a workflow task may then wait
// for the same dead worker stay below 15 seconds.
const heartbeatTimeout = 8 * time.Second

// encode makes a JSON payload. The default converter would round large integers
// when it reads one. A client's codec still applies.
func encode(value any) converter.RawValue {
	data, err := jsonvalue.Encode(value)
	if err != nil {
		panic(err) // only JSON values, and structs of them, come here
	}
	return converter.NewRawValue(&commonpb.Payload{
		Metadata: map[string][]byte{converter.MetadataEncoding: []byte(converter.MetadataEncodingJSON)},
		Data:     data,
	})
}

func decode[T any](payload converter.RawValue) (*T, *event.Error) {
	value := new(T)
	if err := jsonvalue.Decode(payload.Payload().GetData(), value); err != nil {
		return nil, unreadable(err)
	}
	return value, nil
}

func unreadable(err error) *event.Error {
	return &event.Error{Code: event.Serialization, Message: "a payload is not one of graphc's: " + err.Error(), Err: err}
}

func sizeOf(payload converter.RawValue) int { return len(payload.Payload().GetData()) }

func tooLarge(what string, size, limit int) string {
	return fmt.Sprintf("%s is %d KiB, and the limit on Temporal is %d KiB", what, (size+1023)>>10, limit>>10)
}

// clip keeps text that is only for Temporal's UI within the server's limits.
func clip(text string) string {
	const longest = 300
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
