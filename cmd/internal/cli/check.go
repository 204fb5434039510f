package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/report"
	"github.com/graphc/graphc/compiler"
)

// OrHere gives the current folder in place of no paths.
func OrHere(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}

// Checked is what came of checking some paths.
type Checked struct {
	report.Report
	Graphs, RulesFiles int
	// Unreadable has an error for each path that could not be checked.
	Unreadable []error
}

// Check checks files, folders and standard input in parallel, and reports on
// them in the order of paths. A path that cannot be read does not stop the rest.
func Check(cmd *cobra.Command, paths []string) *Checked {
	files, strays, unreadable := findWithRules(paths)
	results, errs := make([]*compiler.Result, len(files)), make([]error, len(files))
	names, uses := make([]graphName, len(files)), make([]ruleUse, len(files))
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < len(files); i = int(next.Add(1)) - 1 {
			if results[i], errs[i] = checkFile(cmd, files[i]); errs[i] != nil {
				continue
			}
			names[i], uses[i] = nameOf(results[i].Tree()), ruleUseOf(results[i])
			if len(results[i].Diagnostics) == 0 {
				results[i] = &compiler.Result{} // frees the syntax tree while other files are checked
			}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(files)) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()

	checked, taken := &Checked{Unreadable: unreadable}, takenNames{}
	for i, result := range results {
		if errs[i] != nil {
			checked.Unreadable = append(checked.Unreadable, errs[i])
			continue
		}
		if isRulesFile(files[i]) {
			checked.RulesFiles++
		} else {
			checked.Graphs++
		}
		taken.add(names[i], &checked.Report)
		addResult(&checked.Report, result)
	}
	reportStrays(cmd, strays, results, &checked.Report)
	if len(checked.Unreadable) == 0 {
		reportRules(uses, &checked.Report)
	}
	return checked
}

// largeFile is about where checking starts to need the garbage collector.
const largeFile = 16 << 10

// collectLess pays because nearly all that a check allocates is live until its
// end. It stops the world, which a small file would notice.
var collectLess = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
})

func checkFile(cmd *cobra.Command, path string) (*compiler.Result, error) {
	data, name, err := ReadFile(cmd, path)
	if err != nil {
		return nil, err
	}
	if len(data) > largeFile {
		collectLess()
	}
	return Project(cmd).CompileSource(name, data), nil
}

// FindGraphs replaces each folder among paths with the graphs below it, in
// lexical order, and lists no file twice.
func FindGraphs(paths []string) (files []string, errs []error) { return find(paths, "graph") }

// FindScenarios is [FindGraphs] for files of scenarios.
func FindScenarios(paths []string) (files []string, errs []error) { return find(paths, "test") }

// FindAll is [FindGraphs] for graphs, scenarios and rules files.
func FindAll(paths []string) (files []string, errs []error) {
	return find(paths, "graph", "test", rulesKind)
}

// find takes from a folder the files that are named NAME.kind.yaml, or the like.
func find(paths []string, kinds ...string) (files []string, errs []error) {
	seen := map[string]bool{}
	for _, path := range paths {
		found := []string{path}
		if IsFolder(path) {
			var walkErrs []error
			found, walkErrs = filesBelow(path, kinds)
			errs = append(errs, walkErrs...)
			named := slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return kind == rulesKind || kind == strayKind })
			isWanted := func(file string) bool {
				return slices.ContainsFunc(named, func(kind string) bool { return isNamed(filepath.Base(file), kind) })
			}
			if len(walkErrs) == 0 && !slices.ContainsFunc(found, isWanted) {
				errs = append(errs, fmt.Errorf("%s: no *.%s.yaml file (or .yml, or .json) is in or below this folder", path, strings.Join(named, ".yaml or *.")))
			}
		}
		for _, file := range found {
			if clean := filepath.Clean(file); !seen[clean] {
				seen[clean] = true
				files = append(files, file)
			}
		}
	}
	return files, errs
}

func filesBelow(dir string, kinds []string) (files []string, errs []error) {
	// With the separator, a link to a folder is followed.
	root := filepath.Clean(dir) + string(filepath.Separator)
	// The walk goes on after an error, so it returns none.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			errs = append(errs, err)
		case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case !entry.IsDir() && slices.ContainsFunc(kinds, func(kind string) bool { return isNamed(entry.Name(), kind) }):
			files = append(files, path)
		}
		return nil
	})
	return files, errs
}

func isNamed(name, kind string) bool {
	if kind == rulesKind {
		return isRulesFile(name)
	}
	if strings.HasPrefix(name, ".#") || strings.HasPrefix(name, "._") { // left beside a file by Emacs and macOS
		return false
	}
	if kind == strayKind {
		if isRulesFile(name) {
			return false
		}
		name, kind = "."+name, "rules" // so that `rules.yaml` is one too
	}
	extension := filepath.Ext(name)
	return slices.Contains([]string{".yaml", ".yml", ".json"}, extension) && strings.HasSuffix(name, "."+kind+extension)
}
