package action

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const (
	// maxStderr is how much of the end of standard error is kept.
	maxStderr = 64 << 10
	// exitGrace is how long a program has to end once told to, and how long its
	// output may stay open after it has ended.
	exitGrace = time.Second
	// notStarted is the exit code that shells give to a program that they cannot run.
	notStarted = 127
)

func runProgram(ctx context.Context, r *request) reply {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd, refusal := newCommand(ctx, r)
	if refusal != nil {
		return *refusal
	}
	stdout, stderr := &boundedBuffer{full: cancel}, &tailBuffer{}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if stdin := r.args["stdin"]; stdin != nil {
		cmd.Stdin = strings.NewReader(jsonvalue.Text(stdin))
	}
	// Linux ties the program's life to the thread that starts it.
	runtime.LockOSThread()
	dieWithParent(cmd)
	err := cmd.Run()
	runtime.UnlockOSThread()
	if ctx.Err() != nil && cmd.Process != nil {
		killGroup(cmd.Process)
	}
	what := "`" + cmd.Args[0] + "`"
	switch {
	case stdout.overflowed:
		return failed(event.BadResult, "%s wrote more than the limit of %d MiB", what, MaxPayload>>20)
	case cmd.ProcessState == nil:
		got := failed(event.ExitStatus, "%s could not be started: %v", what, err)
		got.fault.Status, got.fault.Err = notStarted, err
		return got
	case !succeeded(cmd.ProcessState, r.args["ok"]), err != nil && ctx.Err() != nil: // or it ended well only because it was told to
		got := failed(event.ExitStatus, "%s ended with %s", what, cmd.ProcessState)
		if got.lastWords = stderr.lastWords(r.run.Secrets); got.lastWords == "" && !r.isLogin { // whose output is a token
			got.lastWords = (&tailBuffer{data: stdout.data}).lastWords(r.run.Secrets)
		}
		got.fault.Message += got.lastWords
		got.fault.Status = exitCode(cmd.ProcessState)
		return got
	case !utf8.Valid(stdout.data):
		return failed(event.BadResult, "the output of %s is not valid UTF-8", what)
	}
	output, cut := strings.CutSuffix(string(stdout.data), "\n")
	if cut {
		output = strings.TrimSuffix(output, "\r")
	}
	meta := map[string]any{"stderr": stderr.text()}
	if r.WantsMeta == "status" {
		meta["status"] = cmd.ProcessState.ExitCode()
	}
	return reply{result: output, meta: meta}
}

// succeeded is never true of a program that a signal has ended, which has no exit code.
func succeeded(state *os.ProcessState, ok any) bool {
	accepted, _ := ok.([]any)
	return state.Success() || slices.Contains(accepted, any(state.ExitCode()))
}

// newCommand reads `command`, `env` and `dir`. The program gets a process group
// of its own, which is told to end when ctx does.
func newCommand(ctx context.Context, r *request) (*exec.Cmd, *reply) {
	items, _ := r.args["command"].([]any)
	if len(items) == 0 {
		return nil, new(badArgument("command", "it is %s, not a list of the program and its arguments", jsonvalue.Describe(r.args["command"])))
	}
	words := make([]string, len(items))
	for i, item := range items {
		if item == nil {
			return nil, new(badArgument("command", "item %d is nil", i))
		}
		words[i] = jsonvalue.Text(item)
	}
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir = filepath.Join(r.run.Dir, filepath.FromSlash(r.Dir))
	if value := r.args["dir"]; value != nil {
		if dir := jsonvalue.Text(value); filepath.IsAbs(dir) {
			cmd.Dir = dir
		} else {
			cmd.Dir = filepath.Join(cmd.Dir, dir)
		}
	}
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, isSecret := r.run.Secrets.values()[name]
		return isSecret || slices.Contains(r.HiddenSecrets, name) || strings.HasPrefix(name, "GRAPHC_")
	})
	env, ok := r.args["env"].(map[string]any)
	if !ok && r.args["env"] != nil {
		return nil, new(badArgument("env", "it is %s, not an object", jsonvalue.Describe(r.args["env"])))
	}
	for name, value := range env {
		if name == "" || strings.Contains(name, "=") {
			return nil, new(badArgument("env", "%q is not a variable's name", name))
		}
		if value != nil {
			cmd.Env = append(cmd.Env, name+"="+jsonvalue.Text(value))
		}
	}
	if path := env["PATH"]; path != nil && filepath.Base(words[0]) == words[0] {
		cmd.Path, cmd.Err = findProgram(words[0], jsonvalue.Text(path), cmd.Dir)
	}
	if _, err := os.Stat(filepath.Clean(cmd.Dir)); err != nil { // starting would blame the program
		cmd.Err = fmt.Errorf("its folder is missing: %w", err)
	}
	cmd.WaitDelay = exitGrace
	inOwnGroup(cmd)
	return cmd, nil
}

// findProgram searches a node's own PATH, as a shell in dir would. Go searches only this process's.
func findProgram(name, path, dir string) (string, error) {
	for _, folder := range filepath.SplitList(path) {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		if file, err := filepath.Abs(filepath.Join(folder, name)); err == nil {
			if file, err = exec.LookPath(file); err == nil {
				return file, nil
			}
		}
	}
	return name, &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// boundedBuffer holds up to MaxPayload.
type boundedBuffer struct {
	data       []byte
	overflowed bool
	full       func()
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > MaxPayload {
		b.overflowed = true
		b.full()
		return 0, errors.New("too much output")
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// tailBuffer holds the end of what is written to it.
type tailBuffer struct {
	mu   sync.Mutex
	data []byte
}

func (b *tailBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.data = append(b.data, p...); len(b.data) > 4*maxStderr {
		b.data = append(b.data[:0], b.data[len(b.data)-2*maxStderr:]...)
	}
	return len(p), nil
}

// text starts at a line, since half of a secret would not be masked.
func (b *tailBuffer) text() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	data := b.data
	if len(data) > maxStderr {
		_, data, _ = bytes.Cut(data[len(data)-maxStderr:], []byte("\n"))
	}
	return strings.ToValidUTF8(string(data), "\uFFFD")
}

// lastWords is for a message: a program says last what went wrong.
func (b *tailBuffer) lastWords(secrets *Secrets) string {
	const room = maxMessage * 3 / 4
	text := strings.TrimSpace(secrets.Mask(b.text()))
	switch {
	case text == "":
		return ""
	case len(text) > room:
		return ": …" + strings.ToValidUTF8(text[len(text)-room:], "")
	}
	return ": " + text
}
