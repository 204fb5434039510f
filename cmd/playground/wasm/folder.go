//go:build js && wasm

package main

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"testing/fstest"
	"time"
)

// A folder has the files of the page's editor.
type folder struct {
	mu    sync.Mutex
	files fstest.MapFS // replaced as a whole, and never changed
}

type file struct{ Name, Text string }

func (f *folder) Open(name string) (fs.File, error) { return f.snapshot().Open(name) }

func (f *folder) snapshot() fstest.MapFS {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.files
}

func (f *folder) set(_ context.Context, files []file) (struct{}, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	next := fstest.MapFS{}
	for _, given := range files {
		// The compiler reads an OpenAPI document again only when its time has changed.
		if old := f.files[given.Name]; old != nil && string(old.Data) == given.Text {
			next[given.Name] = old
		} else {
			next[given.Name] = &fstest.MapFile{Data: []byte(given.Text), ModTime: time.Now()}
		}
	}
	f.files = next
	return struct{}{}, nil
}

// named lists the files that are named NAME.kind.yaml, or the like.
func (f *folder) named(kind string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.snapshot())), func(name string) bool {
		extension := path.Ext(name)
		return !slices.Contains([]string{".yaml", ".yml", ".json"}, extension) || !strings.HasSuffix(name, "."+kind+extension)
	})
}
