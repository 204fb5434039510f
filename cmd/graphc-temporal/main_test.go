package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"graphc-temporal": main})
}

// startServer skips where Temporal is missing, unless tools are required.
func startServer(t testing.TB) *testsuite.DevServer {
	t.Helper()
	program, err := exec.LookPath("temporal")
	if err != nil && os.Getenv("GRAPHC_REQUIRE_TOOLS") != "1" {
		t.Skip("temporal is not installed")
	}
	check(t, err)
	server, err := testsuite.StartDevServer(t.Context(), testsuite.DevServerOptions{
		ExistingPath: program, LogLevel: "never", Stdout: io.Discard, Stderr: io.Discard,
		ClientOptions: &client.Options{Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))},
	})
	check(t, err)
	t.Cleanup(func() { _ = server.Stop() })
	return server
}

// command has none of this user's own settings for Temporal.
func command(t testing.TB, server *testsuite.DevServer, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "graphc-temporal", args...)
	cmd.Env = []string{"TEMPORAL_ADDRESS=" + server.FrontendHostPort(), "HOME=" + t.TempDir()}
	return cmd
}

func startWorker(t testing.TB, server *testsuite.DevServer, args ...string) *os.Process {
	t.Helper()
	cmd := command(t, server, append([]string{"worker"}, args...)...)
	logs, err := cmd.StderrPipe()
	check(t, errors.Join(err, cmd.Start()))
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context kills it
	if line, _ := bufio.NewReader(logs).ReadString('\n'); !strings.Contains(line, "ready") {
		t.Fatal("the worker says: ", line)
	}
	go func() { _, _ = io.Copy(io.Discard, logs) }()
	return cmd.Process
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestScripts(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	// It accepts connections, and says nothing.
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = mute.Close() })
	gateway, pemFile := startGateway(t, server.FrontendHostPort(), "the-right-key")
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("TEMPORAL_ADDRESS", server.FrontendHostPort())
			env.Setenv("MUTE", mute.Addr().String())
			env.Setenv("GATEWAY", gateway)
			env.Setenv("GATEWAY_PEM", pemFile)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits STATUS ARG... runs graphc-temporal, which must give that exit status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				if exit, failed := errors.AsType[*exec.ExitError](ts.Exec("graphc-temporal", args[1:]...)); failed {
					status = exit.ExitCode()
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d, want %s", status, args[0])
				}
			},
		},
	})
}

func TestEveryCommandIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/temporal.md")
	check(t, err)
	for _, cmd := range rootCommand().Commands() {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) || !bytes.Contains(manual, []byte(cmd.CommandPath())) {
			t.Errorf("%s lacks an example in its help, or a place in docs/temporal.md", cmd.Name())
		}
	}
}
