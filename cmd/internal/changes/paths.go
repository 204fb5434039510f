package changes

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/compiler"
)

// newProject compiles for a comparison, which needs only plans. A change that breaks a rule is compared too.
func newProject(root string) *compiler.Project {
	return &compiler.Project{Root: root, SkipWarnings: true, SkipRules: true}
}

// Between compares two files, of which one may be standard input, or two folders.
func Between(oldPath, newPath, root string, stdin io.Reader) (*Report, error) {
	wasFolder, oldErr := isFolder(oldPath)
	isFolder, newErr := isFolder(newPath)
	switch err := errors.Join(oldErr, newErr); {
	case err != nil:
		return nil, err
	case oldPath == cli.Stdin && newPath == cli.Stdin:
		return nil, errors.New("only one side can be standard input")
	case wasFolder != isFolder:
		return nil, fmt.Errorf("of %s and %s, only one is a folder: give two files, or two folders", oldPath, newPath)
	}
	project, report := newProject(root), new(Report)
	side := func(path string) []*version {
		if path == cli.Stdin {
			return []*version{{file: "<stdin>", source: "<stdin>", project: project, open: func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil }}}
		}
		if !isFolder {
			return []*version{onDisk("", path, project)}
		}
		var versions []*version
		for _, key := range report.graphsOrPlans(path) {
			versions = append(versions, onDisk(key, filepath.Join(path, filepath.FromSlash(key)), project))
		}
		return versions
	}
	old, now := side(oldPath), side(newPath)
	if len(old)+len(now)+len(report.Errors) == 0 {
		return nil, fmt.Errorf("no *.graph.yaml file (or .yml, or .json) and no *.plan.json is in or below %s or %s", oldPath, newPath)
	}
	report.compare(matchUp(old, now, nil))
	return report, nil
}

func isFolder(path string) (bool, error) {
	if path == cli.Stdin {
		return false, nil
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir(), err
}

func onDisk(key, file string, project *compiler.Project) *version {
	return &version{key: key, file: file, source: file, project: project, open: func() (io.ReadCloser, error) { return os.Open(file) }}
}

// graphsOrPlans takes a folder's plans only if it has no graphs, from which those would be built.
func (r *Report) graphsOrPlans(folder string) []string {
	files, errs := filesBelow(os.DirFS(folder), ".", cli.IsGraphFile)
	if len(files) == 0 {
		files, errs = filesBelow(os.DirFS(folder), ".", cli.IsPlanFile)
	}
	for _, err := range errs {
		r.Errors = append(r.Errors, fmt.Errorf("%s: %w", folder, err))
	}
	return files
}

// filesBelow leaves out hidden folders, as `validate` does. A folder that does not exist has no files.
func filesBelow(system fs.FS, folder string, isWanted func(name string) bool) (files []string, errs []error) {
	// The walk goes on after an error, so it returns none.
	_ = fs.WalkDir(system, folder, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			errs = append(errs, err)
		case entry.IsDir() && path != folder && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && (path == folder || isWanted(entry.Name())):
			files = append(files, path)
		}
		return nil
	})
	return files, errs
}
