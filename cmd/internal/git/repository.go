// Package git reads the files of a commit, by calling the `git` program.
//
// It uses only commands that read objects as they are stored. So nothing is checked out or
// written, and no filter or hook of the repository runs.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Repository is a working tree.
type Repository struct {
	// Dir is its top folder, with links followed.
	Dir string
}

// Find gives the repository that a folder is in.
func Find(ctx context.Context, dir string) (Repository, error) {
	top, err := Repository{dir}.output(ctx, "", "rev-parse", "--show-toplevel")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return Repository{}, errors.New("the `git` program is not installed, or not on the PATH")
	case err != nil && strings.Contains(err.Error(), "not a git repository"):
		return Repository{}, fmt.Errorf("%s is not in a Git repository", dir)
	case err != nil:
		return Repository{}, err
	}
	top, err = filepath.EvalSymlinks(filepath.FromSlash(top))
	return Repository{top}, err
}

func (r Repository) command(ctx context.Context, args ...string) *exec.Cmd {
	// A file monitor is a program that the repository names, and a partial clone would fetch what it lacks.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "-c", "protocol.allow=never"}, args...)...)
	cmd.Dir = r.Dir
	// Git sets these for a hook, relative to the top folder. Here the folder decides.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C")
	return cmd
}

func (r Repository) output(ctx context.Context, input string, args ...string) (string, error) {
	cmd := r.command(ctx, args...)
	cmd.Stdin = strings.NewReader(input)
	printed, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = fmt.Errorf("git: %s", bytes.TrimSpace(bytes.TrimPrefix(exit.Stderr, []byte("fatal: "))))
	}
	return strings.TrimSuffix(string(printed), "\n"), err
}

// Commit gives the id of the commit that a ref names. As in `git diff`, "REF..." and
// "REF...HEAD" name the commit at which HEAD left REF.
func (r Repository) Commit(ctx context.Context, ref string) (string, error) {
	name, forked := strings.CutSuffix(strings.Replace(ref, "...HEAD", "...", 1), "...")
	id := r.resolve(ctx, name)
	if id == "" {
		return "", fmt.Errorf("`%s` is no branch, tag or commit of the repository %s%s", name, r.Dir, r.advice(ctx, name))
	}
	if !forked {
		return id, nil
	}
	if id, _ = r.output(ctx, "", "merge-base", id, "HEAD"); id == "" {
		return "", fmt.Errorf("`%s` and HEAD have no commit in common%s", name, r.advice(ctx, ""))
	}
	return id, nil
}

// resolve gives "" for an unknown name. The name goes to standard input, where it cannot be taken for an option.
func (r Repository) resolve(ctx context.Context, name string) string {
	if name == "" || strings.ContainsAny(name, "\n\r\x00") {
		return ""
	}
	reply, err := r.output(ctx, name+"^{commit}\n", "cat-file", "--batch-check=%(objectname) %(objecttype)")
	id, isCommit := strings.CutSuffix(reply, " commit")
	if err != nil || !isCommit {
		return ""
	}
	return id
}

func (r Repository) advice(ctx context.Context, name string) string {
	if name != "" && r.resolve(ctx, "origin/"+name) != "" {
		return "; did you mean `origin/" + name + "`?"
	}
	if shallow, _ := r.output(ctx, "", "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return "; it is a shallow clone, so fetch that commit first (`git fetch --unshallow`, or `fetch-depth: 0` for actions/checkout)"
	}
	return ""
}

// Ignored says which of some untracked paths Git ignores. Paths start at the top, and have slashes.
func (r Repository) Ignored(ctx context.Context, paths []string) map[string]bool {
	if len(paths) == 0 {
		return nil
	}
	// It exits with 1 if there are none. After any other error, a graph is shown that need not be.
	reply, _ := r.output(ctx, "./"+strings.Join(paths, "\x00./")+"\x00", "check-ignore", "-z", "--stdin")
	ignored := map[string]bool{}
	for path := range strings.SplitSeq(reply, "\x00") {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored
}

// NotCheckedOut lists the paths that a sparse checkout leaves out.
func (r Repository) NotCheckedOut(ctx context.Context) (map[string]bool, error) {
	reply, err := r.output(ctx, "", "ls-files", "-z", "-t")
	skipped := map[string]bool{}
	for entry := range strings.SplitSeq(reply, "\x00") {
		if path, ok := strings.CutPrefix(entry, "S "); ok {
			skipped[path] = true
		}
	}
	return skipped, err
}
