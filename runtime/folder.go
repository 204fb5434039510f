package runtime

// A run whose plan needs `run.dir` is given a path when it starts, and records it.
// The folder itself is made by the first attempt that uses it.

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// folderPrefix starts the name of a run's folder. Windows allows no colon in one.
func folderPrefix(id string) string { return "graphc-" + strings.ReplaceAll(id, ":", "_") + "-" }

// newFolderName has a random end, since an id may be used again, by another store or in another case.
func newFolderName(id string) string { return folderPrefix(id) + strings.ToLower(rand.Text()[:12]) }

func (e *Engine) newFolder(id string) (string, *event.Error) {
	folder, err := filepath.Abs(filepath.Join(e.runDirs, newFolderName(id)))
	if err != nil {
		return "", admit.InvalidInput("there is no place for the run's folder: %v", err)
	}
	return folder, nil
}

// folderOf returns the folder that a journal records, or "". That of a mocked run is only a name.
func folderOf(events []event.Event) string {
	if len(events) == 0 || events[0].Settings == nil || sched.IsMocked(events[0].Settings) {
		return ""
	}
	return events[0].Settings.Folder
}

// restoreToGoOn is restore for a run that is about to make attempts. It refuses one whose files are not here.
func (r *storedRun) restoreToGoOn(options sched.RestoreOptions) (*sched.Machine, *event.Error) {
	folder := r.settings.Folder
	if folder == "" {
		return r.restore(options)
	}
	if _, err := os.Stat(folder); err == nil {
		return r.restore(options)
	}
	usesFolder, used := map[int]bool{}, false // by attempt
	options.OnAttempt = func(attempt *sched.Attempt) {
		if action.UsesFolder(attempt, folder) {
			usesFolder[attempt.ID] = true
		}
	}
	options.OnStep = func(step []event.Event) {
		used = used || (step[0].Type == event.AttemptSucceeded && usesFolder[step[0].AttemptID])
	}
	m, err := r.restore(options)
	if err == nil && used {
		return nil, admit.InvalidInput("run `%s` has kept files in %s, which is missing: go on where that folder is, or put it back", r.id, folder)
	}
	return m, err
}

// inNewFolder gives a fork a folder beside the original's, and makes every
// path in its events lead there.
func inNewFolder(id string, events []event.Event) ([]event.Event, *event.Error) {
	folder := folderOf(events)
	if folder == "" {
		return events, nil
	}
	var moved []event.Event
	data, err := jsonvalue.Encode(events)
	if err == nil {
		err = jsonvalue.Decode(bytes.ReplaceAll(data, []byte(filepath.Base(folder)), []byte(newFolderName(id))), &moved)
	}
	for i := 0; err == nil && i < len(moved); i++ {
		err = journal.RestoreValues(&moved[i])
	}
	if err != nil {
		return nil, &event.Error{Code: event.Serialization, Message: "the events cannot be copied: " + err.Error(), Err: err}
	}
	moved[0].Settings.Thread = threadOf(events) // its values are not in the JSON
	return moved, nil
}

// copyFolder does nothing if there is none to copy.
func copyFolder(from, to string) *event.Error {
	if _, err := os.Stat(from); from == "" || errors.Is(err, fs.ErrNotExist) { // WebAssembly has another error for ""
		return nil
	}
	err := os.Mkdir(to, 0o700)
	if err == nil {
		err = os.CopyFS(to, os.DirFS(from))
	}
	if err == nil {
		err = matchCopy(from, to)
	}
	if err != nil {
		return &event.Error{Code: event.Storage, Message: "the run's folder cannot be copied: " + err.Error(), Err: err}
	}
	return nil
}

// matchCopy gives a copy the modes of the original, and makes its links into the original lead into itself.
func matchCopy(from, to string) error {
	var names []string
	err := fs.WalkDir(os.DirFS(to), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	})
	if err != nil {
		return err
	}
	for _, name := range slices.Backward(names[1:]) { // a folder comes last, since it may be read-only
		copied := filepath.Join(to, name)
		info, err := os.Lstat(filepath.Join(from, name))
		switch {
		case err != nil:
		case info.Mode()&fs.ModeSymlink != 0:
			err = relink(copied, filepath.Base(from), filepath.Base(to))
		default:
			err = os.Chmod(copied, info.Mode().Perm())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func relink(link, oldName, newName string) error {
	target, err := os.Readlink(link)
	if err != nil || !strings.Contains(target, oldName) {
		return err
	}
	if err := os.Remove(link); err != nil {
		return err
	}
	return os.Symlink(strings.ReplaceAll(target, oldName, newName), link)
}

// oldFolders returns, by run, the folders on this host of the runs that a prune may delete.
func (e *Engine) oldFolders(ctx context.Context, before time.Time) (map[string]string, *event.Error) {
	folders, hasFolder := map[string]string{}, map[string]bool{} // the second by plan
	for filter := (store.Filter{Limit: 1000}); ; {
		rows, err := ask(ctx, e.store, "", func(ctx context.Context) ([]store.Run, error) { return e.store.List(ctx, filter) })
		if err != nil || len(rows) == 0 {
			return folders, err
		}
		filter.After = &rows[len(rows)-1]
		for _, row := range rows {
			if has, known := hasFolder[row.PlanHash]; !row.Updated.Before(before) || (known && !has) {
				continue
			}
			events, err := e.recordAt(ctx, row, 1)
			if err != nil && (err.Code == event.StorageTransient || err.Code == event.Storage) {
				return nil, err
			}
			if len(events) == 0 { // a damaged run is pruned all the same
				continue
			}
			folder := folderOf(events)
			hasFolder[row.PlanHash] = folder != ""
			if filepath.IsAbs(folder) && strings.HasPrefix(filepath.Base(folder), folderPrefix(row.ID)) {
				folders[row.ID] = folder
			}
		}
	}
}

// removeFolders deletes the folders of those runs that the store no longer has.
func (e *Engine) removeFolders(ctx context.Context, folders map[string]string) *event.Error {
	var errs []error
	for id, folder := range folders {
		switch _, problem := e.row(ctx, id); {
		case problem == nil:
		case problem.Code == event.RunNotFound:
			errs = append(errs, os.RemoveAll(folder))
		default:
			errs = append(errs, fmt.Errorf("%s: %w", folder, problem))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return &event.Error{Code: event.Storage, Message: "the runs are deleted, but not all their folders: " + err.Error(), Err: err}
	}
	return nil
}
