package main

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const actionlintModule = "github.com/rhysd/actionlint/cmd/actionlint@v1.7.12"

//go:embed langgraph/package.json langgraph/package-lock.json langgraph/bench.js
var langGraphFiles embed.FS

// sample is one measurement.
type sample struct {
	Millis float64 `json:"millis"`
	Bytes  float64 `json:"bytes"` // of the store, where there is one
	// Result is what the work came to, on which all contenders must agree.
	Result int     `json:"result"`
	peak   float64 // the process's resident memory, in bytes
}

// contender takes one sample, in an empty folder.
type contender func(dir string) (sample, error)

type bench struct {
	rounds   int
	wanted   *regexp.Regexp
	scratch  string
	postgres string // a server's URL, or empty
	// Each installs a program when it is first needed, and gives its path.
	graphc, actionlint, langGraph func() (string, error)
}

func newBench(rounds int, wanted *regexp.Regexp, postgres string) (*bench, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache = filepath.Join(cache, "graphc-peerbench")
	b := &bench{rounds: rounds, wanted: wanted, postgres: postgres}
	if b.scratch, err = os.MkdirTemp("", "peerbench"); err != nil {
		return nil, err
	}
	b.graphc = sync.OnceValues(func() (string, error) {
		return filepath.Join(cache, "graphc"), goInstall(cache, "../..", "./cmd/graphc")
	})
	b.actionlint = sync.OnceValues(func() (string, error) {
		return filepath.Join(cache, "actionlint"), goInstall(cache, b.scratch, actionlintModule)
	})
	b.langGraph = sync.OnceValues(func() (string, error) { return installLangGraph(filepath.Join(cache, "langgraph")) })
	return b, nil
}

func goInstall(into, from, what string) error {
	install := exec.Command("go", "install", what)
	install.Dir, install.Env = from, append(os.Environ(), "GOBIN="+into, "GOWORK=off", "CGO_ENABLED=0")
	install.Stdout, install.Stderr = os.Stderr, os.Stderr
	return install.Run()
}

func installLangGraph(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	names, _ := fs.Glob(langGraphFiles, "langgraph/*") // the pattern is valid
	for _, name := range names {
		data, _ := langGraphFiles.ReadFile(name) // it was just listed
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(name)), data, 0o644); err != nil {
			return "", err
		}
	}
	install := exec.Command("npm", "install", "--no-audit", "--no-fund")
	install.Dir, install.Stdout, install.Stderr = dir, os.Stderr, os.Stderr
	return filepath.Join(dir, "bench.js"), install.Run()
}

// process runs a program to its end, and measures it whole.
func process(dir, program string, args ...string) (sample, []byte, error) {
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = dir, os.Stderr
	command.Env = append(os.Environ(), "LANGSMITH_TRACING=false", "LANGCHAIN_TRACING_V2=false", "OTEL_SDK_DISABLED=true")
	// On Linux a child's peak starts as its parent's, so that is reset first.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // other systems lack it, and do not need it
	began := time.Now()
	output, err := command.Output()
	s := sample{Millis: millisSince(began)}
	if err != nil {
		return s, nil, fmt.Errorf("%s %s: %w\n%s", filepath.Base(program), strings.Join(args, " "), err, output)
	}
	s.peak = float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		s.peak *= 1024
	}
	return s, output, nil
}

// reporting runs a program that measures itself.
func reporting(dir, program string, args ...string) (sample, error) {
	s, output, err := process(dir, program, args...)
	if err == nil {
		err = json.Unmarshal(output, &s)
	}
	return s, err
}

// inWorker runs one of this program's own workloads.
func inWorker(name string, size int, more ...string) contender {
	return func(dir string) (sample, error) {
		self, err := os.Executable()
		if err != nil {
			return sample{}, err
		}
		return reporting(dir, self, append([]string{"-worker", name, strconv.Itoa(size)}, more...)...)
	}
}

func (b *bench) inLangGraph(name string, size int) contender {
	return func(dir string) (sample, error) {
		script, err := b.langGraph()
		if err != nil {
			return sample{}, err
		}
		return reporting(dir, "node", script, name, strconv.Itoa(size))
	}
}

// medians takes the contenders in turn, round after round, so that a noisy
// moment falls on all of them.
func (b *bench) medians(rounds int, contenders ...contender) ([]sample, error) {
	taken := make([][]sample, len(contenders))
	for range rounds {
		for i, take := range contenders {
			dir, err := os.MkdirTemp(b.scratch, "")
			if err != nil {
				return nil, err
			}
			s, err := take(dir)
			if err != nil {
				return nil, err
			}
			if err := os.RemoveAll(dir); err != nil {
				return nil, err
			}
			taken[i] = append(taken[i], s)
		}
	}
	medians := make([]sample, len(contenders))
	for i, samples := range taken {
		var millis, bytes, peaks []float64
		for _, s := range samples {
			if s.Result != samples[0].Result {
				return nil, fmt.Errorf("one contender gave both %d and %d", samples[0].Result, s.Result)
			}
			millis, bytes, peaks = append(millis, s.Millis), append(bytes, s.Bytes), append(peaks, s.peak)
		}
		medians[i] = sample{Millis: median(millis), Bytes: median(bytes), peak: median(peaks), Result: samples[0].Result}
	}
	return medians, nil
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func millisSince(began time.Time) float64 { return time.Since(began).Seconds() * 1000 }

func printMachine(rounds int) {
	processor := runtime.GOARCH
	if info, err := os.ReadFile("/proc/cpuinfo"); err == nil {
		if name := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); name != nil {
			processor = string(name[1])
		}
	}
	fmt.Printf("%d cores of %s, %s, %s, %d rounds.\n", runtime.NumCPU(), processor, runtime.GOOS, runtime.Version(), rounds)
}
