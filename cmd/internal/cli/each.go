package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/compiler/plan"
)

// IsFolder reports whether a path names a folder, or a link to one.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return path != Stdin && err == nil && info.IsDir()
}

// NamesSeveral reports whether paths are anything but one file. It does not count
// a folder's graphs, so that the form of a command's output does not depend on them.
func NamesSeveral(paths []string) bool {
	return len(paths) > 1 || len(paths) == 1 && IsFolder(paths[0])
}

// EachPlan calls use for each graph or plan that paths name, and leaves warnings
// to `validate`. One that fails does not stop the rest: its error is printed, and
// the result is the worst [Exit], or nil.
func EachPlan(cmd *cobra.Command, paths []string, use func(path string, p *plan.Plan) error) error {
	Project(cmd).SkipWarnings = true
	worst := ExitOK
	note := func(err error) {
		status := ExitOK
		if err != nil && !errors.As(err, &status) {
			PrintError(cmd, err)
			status = ExitUsage
		}
		worst = max(worst, status)
	}
	files, unreadable := FindGraphs(paths)
	for _, err := range unreadable {
		note(err)
	}
	for _, path := range files {
		p, err := LoadPlanOrExit(cmd, path)
		if err == nil {
			err = use(path, p)
		}
		note(err)
	}
	if worst == ExitOK {
		return nil
	}
	return worst
}
