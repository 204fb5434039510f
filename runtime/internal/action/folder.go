package action

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// makeFolder returns the run's own folder, and makes it if this is its first use.
func (r *Run) makeFolder() (string, error) {
	if r.Folder == "" {
		return "", errors.New("this run has no folder of its own")
	}
	if err := os.MkdirAll(r.Folder, 0o700); err != nil {
		return "", err
	}
	r.folderMade.Store(true)
	return r.Folder, nil
}

// provideFolder makes the run's folder for the first attempt that uses it.
func (r *request) provideFolder() (err error) {
	if r.run.Folder != "" && !r.run.folderMade.Load() && UsesFolder(r.Attempt, r.run.Folder) {
		_, err = r.run.makeFolder()
	}
	return err
}

// UsesFolder reports whether an attempt saves a reply in the run's folder, or is
// given a path into it. That path may have come through the state or a subgraph,
// so the request is searched for the folder's name, which is unlike any other text.
func UsesFolder(attempt *sched.Attempt, folder string) bool {
	if args, _ := attempt.Request.Value.(map[string]any); attempt.Kind == plan.HTTP && args["read"] == "file" {
		return true
	}
	request, _ := attempt.Request.MarshalJSON() // a JSON value always encodes
	return bytes.Contains(request, []byte(filepath.Base(folder)))
}
