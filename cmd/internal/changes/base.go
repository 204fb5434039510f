package changes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/git"
	"github.com/graphc/graphc/compiler"
)

// Since compares the graphs at some paths with what a Git ref has there. The paths may lie in several repositories.
func Since(ctx context.Context, ref string, paths []string, root string) *Report {
	report := new(Report)
	var repositories []git.Repository
	places := map[git.Repository][]place{}
	for _, path := range paths {
		repository, at, err := locate(ctx, path)
		if err != nil {
			report.Errors = append(report.Errors, err)
			continue
		}
		if places[repository] == nil {
			repositories = append(repositories, repository)
		}
		places[repository] = append(places[repository], at)
	}
	for _, repository := range repositories {
		if err := report.addRepository(ctx, repository, ref, places[repository], root); err != nil {
			report.Errors = append(report.Errors, err)
		}
	}
	return report
}

// A place is a path as it was given, and from the top of its repository.
type place struct{ given, key string }

// locate finds the repository of a path, which may have been deleted.
func locate(ctx context.Context, path string) (git.Repository, place, error) {
	if path == cli.Stdin {
		return git.Repository{}, place{}, errors.New("standard input has no past in Git: give --base a file or a folder")
	}
	folder, rest, err := nearestFolder(path)
	if err != nil {
		return git.Repository{}, place{}, err
	}
	repository, err := git.Find(ctx, folder)
	if err != nil {
		return repository, place{}, err
	}
	key, err := filepath.Rel(repository.Dir, filepath.Join(folder, rest))
	return repository, place{path, filepath.ToSlash(key)}, err
}

// nearestFolder splits a path into a folder that exists, with links followed, and the rest.
func nearestFolder(path string) (folder, rest string, err error) {
	if folder, err = filepath.Abs(path); err != nil {
		return "", "", err
	}
	for folder != filepath.Dir(folder) {
		if exists, _ := isFolder(folder); exists {
			break
		}
		folder, rest = filepath.Dir(folder), filepath.Join(filepath.Base(folder), rest)
	}
	folder, err = filepath.EvalSymlinks(folder)
	return folder, rest, err
}

// shown gives a path from the top of the repository as seen from the current folder.
func shown(repository git.Repository, key string) string {
	file := filepath.Join(repository.Dir, filepath.FromSlash(key))
	if here, _, err := nearestFolder("."); err == nil {
		if way, err := filepath.Rel(here, file); err == nil {
			return way
		}
	}
	return file
}

func (r *Report) addRepository(ctx context.Context, repository git.Repository, ref string, places []place, root string) error {
	commit, err := repository.Commit(ctx, ref)
	if err != nil {
		return err
	}
	tree, disk := repository.Tree(ctx, commit), os.DirFS(repository.Dir)
	defer tree.Close()
	var oldKeys, newKeys []string
	for _, at := range places {
		was, oldErrs := filesBelow(tree, at.key, cli.IsGraphFile)
		is, newErrs := filesBelow(disk, at.key, cli.IsGraphFile)
		if r.Errors = slices.Concat(r.Errors, oldErrs, newErrs); len(was)+len(is)+len(oldErrs)+len(newErrs) == 0 {
			r.Errors = append(r.Errors, fmt.Errorf("%s: there is no graph at this path, now or in `%s`", at.given, ref))
		}
		oldKeys, newKeys = append(oldKeys, was...), append(newKeys, is...)
	}
	oldKeys, newKeys = slices.Compact(slices.Sorted(slices.Values(oldKeys))), slices.Compact(slices.Sorted(slices.Values(newKeys)))

	ignored := repository.Ignored(ctx, without(newKeys, oldKeys))
	for _, at := range places {
		delete(ignored, at.key) // it was asked for by name
	}
	newKeys = slices.DeleteFunc(newKeys, func(key string) bool { return ignored[key] })
	var movedKeys []string
	if len(without(newKeys, oldKeys)) > 0 { // a graph that seems new may have come from outside the paths
		all, _ := filesBelow(tree, ".", cli.IsGraphFile)
		movedKeys = slices.DeleteFunc(without(all, oldKeys), func(key string) bool { _, err := fs.Stat(disk, key); return err == nil })
	}
	if len(without(oldKeys, newKeys))+len(movedKeys) > 0 {
		absent, err := repository.NotCheckedOut(ctx)
		if err != nil {
			return err
		}
		isAbsent := func(key string) bool { _, err := fs.Stat(disk, key); return absent[key] && err != nil }
		oldKeys, movedKeys = slices.DeleteFunc(oldKeys, isAbsent), slices.DeleteFunc(movedKeys, isAbsent)
	}

	today, projects := newProject(root), map[string]*compiler.Project{}
	inCommit := func(keys []string) (versions []*version) {
		for _, key := range keys {
			oldRoot := rootWithin(repository, root, key)
			if projects[oldRoot] == nil {
				projects[oldRoot] = newProject(oldRoot)
				projects[oldRoot].FS = tree
			}
			open := func() (io.ReadCloser, error) { return tree.Open(key) }
			versions = append(versions, &version{key: key, file: shown(repository, key), source: key, project: projects[oldRoot], open: open})
		}
		return versions
	}
	var now []*version
	for _, key := range newKeys {
		now = append(now, onDisk(key, shown(repository, key), today))
	}
	r.compare(matchUp(inCommit(oldKeys), now, inCommit(movedKeys)))
	return nil
}

// without gives the keys that a sorted list lacks.
func without(keys, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		_, found := slices.BinarySearch(sorted, key)
		return found
	})
}

// rootWithin gives the root of an old graph, from the top of the repository. As on the
// new side, it is --root, or else the graph's own repository, which may be a submodule.
func rootWithin(repository git.Repository, root, key string) string {
	if root == "" {
		for dir := path.Dir(key); dir != "."; dir = path.Dir(dir) {
			if _, err := os.Lstat(filepath.Join(repository.Dir, filepath.FromSlash(dir), ".git")); err == nil {
				return dir
			}
		}
		return ""
	}
	folder, _, err := nearestFolder(root)
	if err != nil {
		return ""
	}
	way, err := filepath.Rel(repository.Dir, folder)
	if err != nil || !filepath.IsLocal(way) {
		return ""
	}
	return filepath.ToSlash(way)
}
