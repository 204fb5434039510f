package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Tree is the files of a commit, as an [fs.FS] that is safe for concurrent use. It reads a
// file or a folder when that is asked for, so its cost does not grow with the repository.
// It follows links inside the commit, and goes into the submodules that are checked out.
type Tree struct {
	ctx     context.Context // the methods of a file system take none
	dir     string
	mutex   sync.Mutex
	root    *entry
	sources []*objects
}

// An entry is a file, a link or a folder. It serves as its own [fs.FileInfo].
type entry struct {
	name, path  string
	id          string // of a submodule and of the root, that of a commit
	mode        fs.FileMode
	isSubmodule bool
	from        *objects
	children    []*entry // sorted by name, and nil until they are read
	size        int64    // known once it has been opened
}

// Tree gives the files of a commit, by its id. Close it after use.
func (r Repository) Tree(ctx context.Context, commit string) *Tree {
	source := &objects{Repository: r}
	return &Tree{ctx: ctx, dir: r.Dir, sources: []*objects{source}, root: &entry{name: ".", path: ".", id: commit, mode: fs.ModeDir, from: source}}
}

// Close ends the programs that the tree has started.
func (t *Tree) Close() {
	for _, source := range t.sources {
		source.stop()
	}
}

// Open implements [fs.FS]. A folder is read with [Tree.ReadDir].
func (t *Tree) Open(name string) (fs.File, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	var data []byte
	found, err := t.find(name)
	if err == nil && !found.IsDir() {
		data, err = found.from.read(t.ctx, found.id)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	info := *found
	info.size = int64(len(data))
	return file{bytes.NewReader(data), &info}, nil
}

// Stat implements [fs.StatFS]. It reads no file, and so gives no size.
func (t *Tree) Stat(name string) (fs.FileInfo, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	found, err := t.find(name)
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	return found, nil
}

// ReadDir implements [fs.ReadDirFS].
func (t *Tree) ReadDir(name string) (entries []fs.DirEntry, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	found, err := t.find(name)
	if err == nil {
		err = t.list(found)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: err}
	}
	for _, child := range found.children {
		entries = append(entries, fs.FileInfoToDirEntry(child))
	}
	return entries, nil
}

const maxLinks = 40

var errOutside = errors.New("it lies outside the repository")

func (t *Tree) find(name string) (*entry, error) {
	way, steps := []*entry{t.root}, strings.Split(name, "/")
	for links := 0; len(steps) > 0; {
		step, folder := steps[0], way[len(way)-1]
		steps = steps[1:]
		switch {
		case step == "." || step == "":
			continue
		case step == ".." && len(way) == 1:
			return nil, errOutside
		case step == "..":
			way = way[:len(way)-1]
			continue
		}
		if err := t.list(folder); err != nil {
			return nil, err
		}
		i, exists := slices.BinarySearchFunc(folder.children, step, func(e *entry, name string) int { return strings.Compare(e.name, name) })
		if !exists {
			return nil, fs.ErrNotExist
		}
		child := folder.children[i]
		if child.mode != fs.ModeSymlink {
			way = append(way, child)
			continue
		}
		target, err := child.from.read(t.ctx, child.id)
		switch links++; {
		case err != nil:
			return nil, err
		case links > maxLinks:
			return nil, errors.New("too many links")
		case path.IsAbs(string(target)):
			return nil, errOutside
		}
		steps = append(strings.Split(string(target), "/"), steps...)
	}
	return way[len(way)-1], nil
}

// list reads the children of a folder. Git stores each as "MODE NAME\x00", and then the bytes of its id.
func (t *Tree) list(folder *entry) error {
	if !folder.IsDir() {
		return fs.ErrNotExist
	}
	if folder.children != nil {
		return nil
	}
	source := folder.from
	if folder.isSubmodule {
		dir := filepath.Join(t.dir, filepath.FromSlash(folder.path))
		if _, err := os.Lstat(filepath.Join(dir, ".git")); errors.Is(err, fs.ErrNotExist) {
			return nil // it is as empty as in the working tree
		}
		source = &objects{Repository: Repository{dir}}
		t.sources = append(t.sources, source)
	}
	data, err := source.read(t.ctx, folder.id+"^{tree}")
	if err != nil {
		return err
	}
	children, idSize := []*entry{}, len(folder.id)/2
	for len(data) > 0 {
		header, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(header), " ")
		if len(rest) < idSize {
			return errors.New("the repository has a damaged tree")
		}
		child := &entry{name: name, path: path.Join(folder.path, name), id: hex.EncodeToString(rest[:idSize]), from: source}
		switch strings.TrimPrefix(mode, "0") {
		case "40000":
			child.mode = fs.ModeDir
		case "160000":
			child.mode, child.isSubmodule = fs.ModeDir, true
		case "120000":
			child.mode = fs.ModeSymlink
		}
		children, data = append(children, child), rest[idSize:]
	}
	slices.SortFunc(children, func(a, b *entry) int { return strings.Compare(a.name, b.name) })
	folder.children = children
	return nil
}

func (e *entry) Name() string       { return e.name }
func (e *entry) Size() int64        { return e.size }
func (e *entry) Mode() fs.FileMode  { return e.mode }
func (e *entry) ModTime() time.Time { return time.Time{} }
func (e *entry) IsDir() bool        { return e.mode.IsDir() }
func (e *entry) Sys() any           { return nil }

type file struct {
	*bytes.Reader
	info *entry
}

func (f file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (file) Close() error                 { return nil }
