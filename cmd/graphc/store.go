package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/telemetry"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/postgres"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

// memoryStore keeps a run only while its command lasts.
const memoryStore = "memory"

// defaultFolder has the store when none is given.
const defaultFolder = ".graphc"

// Whether a command makes a SQLite file that is not there.
const (
	createStore   = true
	existingStore = false
)

type storeFlag struct{ value string }

func addStoreFlag(cmd *cobra.Command) *storeFlag {
	f := &storeFlag{}
	cmd.Flags().StringVar(&f.value, "store", "", "`where` runs are kept: a SQLite file, a postgres:// URL, or memory (default: $GRAPHC_STORE, or .graphc/runs.db)")
	return f
}

func (f *storeFlag) name() string {
	return cmp.Or(f.given(), filepath.Join(defaultFolder, "runs.db"))
}

func (f *storeFlag) given() string { return cmp.Or(f.value, os.Getenv("GRAPHC_STORE")) }

// open gives no store for a run in memory. A file that a command will not
// create reads as an empty store, unless it was named: that is likely a typo.
func (f *storeFlag) open(cmd *cobra.Command, create bool) (opened store.Store, err error) {
	name := f.name()
	_, missing := os.Stat(name)
	switch scheme, _, isURL := strings.Cut(name, "://"); {
	case name == memoryStore && create:
	case name == memoryStore:
		opened = struct{ store.Store }{store.NewMemory()} // without threads, which must outlast the process
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		opened, err = postgres.Open(cmd.Context(), name)
	case isURL: // the rest may hold a password
		return nil, errors.New("a store is a SQLite file's path, a postgres:// URL or `memory`, and not a " + scheme + ":// URL")
	case create || !errors.Is(missing, fs.ErrNotExist):
		opened, err = sqlite.Open(cmd.Context(), name)
		if err == nil && missing != nil && f.given() == "" {
			// Runs hold inputs and results in the clear, and this folder is often in a repository. The store works without the file.
			_ = os.WriteFile(filepath.Join(defaultFolder, ".gitignore"), []byte("*\n"), 0o666)
		}
	case f.given() == "":
		opened = store.NewMemory()
	default:
		return nil, missing
	}
	if err != nil {
		return nil, &event.Error{Code: store.Code(err), Message: "cannot open the store: " + err.Error(), Err: err}
	}
	return opened, nil
}

// runDirs is where new runs get their folders.
func (f *storeFlag) runDirs() string {
	if given := os.Getenv("GRAPHC_RUN_DIRS"); given != "" {
		return given
	}
	switch name := f.name(); {
	case name == memoryStore:
		return os.TempDir()
	case !strings.Contains(name, "://"):
		return name + "-files"
	}
	if cache, err := os.UserCacheDir(); err == nil {
		return filepath.Join(cache, "graphc")
	}
	return os.TempDir()
}

// with runs a function with an engine on the store.
func (f *storeFlag) with(cmd *cobra.Command, create bool, use func(*runtime.Engine) error) error {
	opened, err := f.open(cmd, create)
	if err != nil {
		return err
	}
	if opened != nil {
		defer opened.Close() // every commit is durable already
	}
	config := runtime.Config{Store: opened, RunDirs: f.runDirs()}
	if opened != nil && f.name() == memoryStore { // its runs end with the command, and so do their files
		config.RunDirs = filepath.Join(config.RunDirs, "graphc-"+rand.Text())
		defer os.RemoveAll(config.RunDirs)
	}
	finishTracing := telemetry.Start(&config, cli.Version())
	defer finishTracing()
	engine := runtime.New(config)
	defer engine.Close()
	return use(engine)
}
