package scenario

// A mock gives what its test is about. The rest is what a real action would give.

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/sched"
)

func argument(a *sched.Attempt, name string) any {
	args, _ := a.Request.Value.(map[string]any)
	return args[name]
}

func usualMeta(a *sched.Attempt, rehearsal *action.Rehearsal) map[string]any {
	meta := map[string]any{}
	switch a.Kind {
	case plan.HTTP:
		meta["status"], meta["headers"] = http.StatusOK, map[string]any{}
	case plan.Exec:
		meta["stderr"] = ""
	}
	switch a.WantsMeta {
	case "url":
		meta["url"] = rehearsal.URL
	case "status":
		meta["status"] = 0
	}
	return meta
}

// usualResult takes what a mock leaves out for an empty reply.
func usualResult(a *sched.Attempt, given any) any {
	var read any
	if a.Kind == plan.HTTP {
		read = argument(a, "read")
	}
	switch fields, isObject := given.(map[string]any); {
	case read == "file" && (isObject || given == nil):
		name := fmt.Sprintf("%s-%d", path.Base(a.Node), a.ID)
		file := map[string]any{"path": path.Join(runDir, name), "bytes": 0, "sha256": fmt.Sprintf("%x", sha256.Sum256(nil))}
		maps.Copy(file, fields)
		return file
	case given == nil && (read == "text" || read == "base64" || a.Kind == plan.Exec && argument(a, "ok") != nil):
		return ""
	}
	return given
}

// faultOfStatus is the failure that a mock's `meta.status` stands for, or nil.
func faultOfStatus(a *sched.Attempt, rehearsal *action.Rehearsal, got *answer) *event.Fault {
	switch status, _ := got.metaField("status").(int); {
	case a.Kind == plan.HTTP && (status >= http.StatusBadRequest || rehearsal.FailsOnRedirect(status)):
		return &event.Fault{Code: event.HTTPStatus, Status: status}
	case a.Kind == plan.Exec && a.WantsMeta == "status" && status != 0:
		return &event.Fault{Code: event.ExitStatus, Status: status}
	}
	return nil
}

// accepts reports whether an action succeeds with the status of a fault.
func accepts(a *sched.Attempt, fault *event.Fault) bool {
	statuses, _ := argument(a, "ok").([]any)
	listed := slices.Contains(statuses, any(fault.Status))
	if a.Kind == plan.HTTP && fault.Code == event.HTTPStatus {
		return listed || fault.Status < http.StatusBadRequest && argument(a, "redirects") == false
	}
	return a.Kind == plan.Exec && fault.Code == event.ExitStatus && listed
}
