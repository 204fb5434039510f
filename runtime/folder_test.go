package runtime_test

import (
	"context"
	"os"
	"path/filepath"
	goruntime "runtime"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// keepsAFile names `run.dir` only in a write, so its functions get the path through the state.
const keepsAFile = `
state: {path: string, text: string}
start: name
nodes:
  name: {set: {path: "${{ run.dir }}/note"}, next: before}
  before: {interrupt: {message: write?}, next: write}
  write: {call: {func: write, with: {path: "${{ state.path }}"}}, next: after}
  after: {interrupt: {message: read?}, next: read}
  read: {call: {func: read, with: {path: "${{ state.path }}"}}, set: {text: "${{ result }}"}, next: end}`

var fileFuncs = map[string]runtime.Func{
	"write": func(_ context.Context, with object) (any, error) {
		return nil, os.WriteFile(with["path"].(string), []byte("kept"), 0o600)
	},
	"read": func(_ context.Context, with object) (any, error) {
		data, err := os.ReadFile(with["path"].(string))
		return string(data), err
	},
}

type folderTest struct {
	*testing.T
	engine *runtime.Engine
	root   string
}

func newFolderTest(t *testing.T, kept store.Store) folderTest {
	root := t.TempDir()
	return folderTest{t, runtime.New(runtime.Config{Store: kept, Funcs: fileFuncs, RunDirs: root}), root}
}

func (t folderTest) start(id string) {
	t.Helper()
	run, _ := t.engine.Run(t.Context(), compile(t, keepsAFile), runtime.Options{ID: id})
	wantJSON(t.T, run, `{"status": "paused"}`)
}

func (t folderTest) answer(id, want string) {
	t.Helper()
	run, _ := t.engine.Resume(t.Context(), id, runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
	wantJSON(t.T, run, want)
}

func (t folderTest) wantFolders(count int) []string {
	t.Helper()
	folders, _ := filepath.Glob(filepath.Join(t.root, "*"))
	if len(folders) != count {
		t.Fatalf("want %d folders, got %q", count, folders)
	}
	return folders
}

func (t folderTest) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t folderTest) prune(want int) {
	t.Helper()
	if deleted, err := t.engine.Prune(t.Context(), time.Now().Add(time.Hour)); deleted != want || err != nil {
		t.Fatalf("pruned %d runs, not %d: %v", deleted, want, err)
	}
}

func TestAFolderLastsFromItsFirstUseUntilAPrune(test *testing.T) {
	t := newFolderTest(test, store.NewMemory())
	t.start("a:..")
	t.wantFolders(0)
	t.answer("a:..", `{"status": "paused"}`)
	folder := t.wantFolders(1)[0]
	if info, err := os.Stat(folder); err != nil || (goruntime.GOOS != "windows" && info.Mode().Perm() != 0o700) {
		t.Fatalf("the folder is not private: %v, %v", info, err)
	}
	t.prune(0)

	t.must(os.Rename(folder, folder+"-moved"))
	_, err := t.engine.Resume(t.Context(), "a:..", runtime.ResumeOptions{})
	wantError(test, err, event.InvalidInput, folder+", which is missing")
	t.must(os.Rename(folder+"-moved", folder))
	t.answer("a:..", `{"status": "completed", "outputs": {"text": "kept"}}`)

	other := folder + "-of-another-store"
	t.must(os.Mkdir(other, 0o700))
	t.prune(1)
	if left := t.wantFolders(1)[0]; left != other {
		t.Errorf("%s is left", left)
	}
}

func TestAForkOutlivesTheFolderOfItsOriginal(test *testing.T) {
	t := newFolderTest(test, store.NewMemory())
	t.start("one")
	t.answer("one", `{"status": "paused"}`)
	row, err := t.engine.Row(t.Context(), "one")
	t.must(err)
	_, err = t.engine.Fork(t.Context(), "one", row.Seq, "one")
	wantError(test, err, event.RunExists, "one")
	t.wantFolders(1)
	_, err = t.engine.Fork(t.Context(), "one", row.Seq, "two")
	t.must(err)
	t.wantFolders(2)
	_, err = t.engine.Resume(t.Context(), "two", runtime.ResumeOptions{})
	t.must(err)

	t.answer("one", `{"status": "completed"}`)
	t.prune(1)
	t.wantFolders(1)
	t.answer("two", `{"status": "completed", "outputs": {"text": "kept"}}`)
	t.prune(1)
	t.wantFolders(0)
}

func TestAForkKeepsModesAndLinksAndNeedsTheFolder(test *testing.T) {
	if goruntime.GOOS == "windows" {
		test.Skip("Windows has no such modes")
	}
	t := newFolderTest(test, store.NewMemory())
	t.start("one")
	t.answer("one", `{"status": "paused"}`)
	row, err := t.engine.Row(t.Context(), "one")
	t.must(err)
	folder := t.wantFolders(1)[0]
	t.must(os.Mkdir(filepath.Join(folder, "inner"), 0o700))
	for name, target := range map[string]string{"inner/absolute": filepath.Join(folder, "note"), "relative": "note", "outside": t.root} {
		t.must(os.Symlink(target, filepath.Join(folder, name)))
	}
	_, err = t.engine.Fork(t.Context(), "one", row.Seq, "two")
	t.must(err)
	copied := t.wantFolders(2)[1]
	for name, want := range map[string]os.FileMode{".": 0o700, "inner": 0o700, "note": 0o600} {
		if info, err := os.Stat(filepath.Join(copied, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	for name, want := range map[string]string{"inner/absolute": filepath.Join(copied, "note"), "relative": "note", "outside": t.root} {
		if got, err := os.Readlink(filepath.Join(copied, name)); got != want {
			t.Errorf("%s leads to %s: %v", name, got, err)
		}
	}

	t.must(os.RemoveAll(folder))
	_, err = t.engine.Fork(t.Context(), "one", row.Seq, "three")
	wantError(test, err, event.InvalidInput, "`one` has kept files in "+folder)
	_, err = t.engine.Fork(t.Context(), "one", 1, "three") // from before the folder was used
	t.must(err)
}

func TestWithoutAStoreAFolderEndsWithItsRun(test *testing.T) {
	t := newFolderTest(test, nil)
	p := compile(t, `
start: write
nodes:
  write: {call: {func: write, with: {path: "${{ run.dir }}/${{ run.id + node.key }}"}}, next: end}`)
	run, _ := t.engine.Run(t.Context(), p, runtime.Options{})
	wantJSON(test, run, `{"status": "completed"}`)
	t.wantFolders(0)

	blocked := filepath.Join(t.root, "file")
	t.must(os.WriteFile(blocked, nil, 0o600))
	_, err := runtime.New(runtime.Config{Funcs: fileFuncs, RunDirs: blocked}).Run(t.Context(), p, runtime.Options{})
	wantError(test, err, event.Unhandled, "the run's folder cannot be made")
}

func TestOnlyAGraphThatNamesTheFolderSeesIt(t *testing.T) {
	p := withChild(t, `outputs: {named: "${{ run.dir != '' }}", inner: "${{ state.inner }}"}`+runsChild, `
start: a
nodes: {a: {next: end}}
outputs: {fields: "${{ sort(keys(run)) }}"}`)
	run, _ := runtime.New(runtime.Config{}).Run(t.Context(), p, runtime.Options{})
	wantJSON(t, run.Outputs, `{"named": true, "inner": {"fields": ["id", "started_at"]}}`)
}
