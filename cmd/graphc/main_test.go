package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"graphc": main})
}

func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			env.Setenv("EXAMPLES", examples)
			env.Setenv("GRAPHC_REQUIRE_TOOLS", os.Getenv("GRAPHC_REQUIRE_TOOLS"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "root" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return os.Geteuid() == 0, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "json": jsonHolds, "await": await, "need": need,
			"binary": binary, "model": model, "only-graphc-on-path": onlyGraphcOnPath,
		},
	})
}

// exits STATUS PROGRAM ARG... runs a program that must give that exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	if got := exitStatus(ts.Exec(args[1], args[2:]...)); got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

func exitStatus(err error) int {
	var exit *exec.ExitError
	switch {
	case err == nil:
		return 0
	case errors.As(err, &exit):
		return exit.ExitCode()
	}
	return -1
}

// json WANT checks that standard output is JSON that holds WANT.
func jsonHolds(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(checkJSON(ts.ReadFile("stdout"), args[0]))
}

// await FILE TEXT waits until a file holds a text.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if data, _ := os.ReadFile(ts.MkAbs(args[0])); bytes.Contains(data, []byte(args[1])) {
			return
		}
	}
	ts.Fatalf("%s never held %q", args[0], args[1])
}

// need PROGRAM skips a script where the program is missing, unless tools are required.
func need(ts *testscript.TestScript, _ bool, args []string) {
	if _, err := exec.LookPath(args[0]); err != nil {
		if ts.Getenv("GRAPHC_REQUIRE_TOOLS") == "1" {
			ts.Fatalf("%v", err)
		}
		ts.Value(testKey{}).(testscript.T).Skip(args[0], " is not installed")
	}
}

type testKey struct{}

// binary FILE writes bytes that are no text.
func binary(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte("\x7fELF\x00\x01\x1b[2J\xff\xfe\n\x00"), 0o666))
}

func onlyGraphcOnPath(ts *testscript.TestScript, _ bool, _ []string) {
	program, err := exec.LookPath("graphc")
	ts.Check(err)
	ts.Setenv("PATH", filepath.Dir(program))
}

func checkJSON(gotText, wantText string) error {
	var got, want any
	if err := errors.Join(json.Unmarshal([]byte(gotText), &got), json.Unmarshal([]byte(wantText), &want)); err != nil {
		return err
	}
	if !holds(got, want) {
		return fmt.Errorf("want %s within:\n%s", wantText, gotText)
	}
	return nil
}

// holds is equality, except that an object may have more fields than wanted.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key, field := range want {
			value, present := object[key]
			ok = ok && present && holds(value, field)
		}
		return ok
	case []any:
		array, ok := got.([]any)
		ok = ok && len(array) == len(want)
		for i, item := range want {
			ok = ok && holds(array[i], item)
		}
		return ok
	}
	return reflect.DeepEqual(got, want)
}

// The first line of each case says what its run prints.
func TestRunCases(t *testing.T) {
	cases, err := filepath.Glob("testdata/run/*.graph.yaml")
	if err != nil || len(cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	for _, path := range cases {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			want, _, _ := strings.Cut(strings.TrimPrefix(string(source), "# want "), "\n")
			printed, runErr := exec.Command("graphc", "run", path, "--store", "memory").Output()
			if err := checkJSON(string(printed), want); err != nil {
				t.Fatal(err)
			}
			status := map[int]string{0: "completed", 1: "failed", 3: "degraded"}[exitStatus(runErr)]
			if err := checkJSON(string(printed), fmt.Sprintf(`{"status": %q}`, status)); err != nil {
				t.Errorf("%v does not go with the run: %v", runErr, err)
			}
		})
	}
}

func TestEveryCommandIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, cmd := range rootCommand().Commands() {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("the help of %s has no example", cmd.Name())
		}
		if !bytes.Contains(manual, []byte("`"+cmd.CommandPath())) {
			t.Errorf("docs/commands.md does not list %s", cmd.Name())
		}
	}
}
