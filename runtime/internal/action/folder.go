package action

import (
	"errors"
	"os"
)

// makeFolder returns the run's own folder, and makes it if this is its first use.
func (r *Run) makeFolder() (string, error) {
	if r.Folder == "" {
		return "", errors.New("this run has no folder of its own")
	}
	return r.Folder, os.MkdirAll(r.Folder, 0o700)
}
