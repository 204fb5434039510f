//go:build unix

// Package pgtest starts a PostgreSQL of its own for a test.
package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// Server listens on loopback until its test ends.
type Server struct {
	URL string

	t        testing.TB
	bin, dir string
	port     int
	account  *syscall.Credential // PostgreSQL will not run as root
}

// Start skips the test where PostgreSQL is missing, unless tools are required.
func Start(t testing.TB) *Server {
	t.Helper()
	initdb, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if found, err := exec.LookPath("initdb"); err == nil {
		initdb = append([]string{found}, initdb...)
	}
	if len(initdb) == 0 {
		skipWithout(t, "PostgreSQL")
	}
	s := &Server{t: t, bin: filepath.Dir(initdb[len(initdb)-1])}
	var err error
	s.dir, err = os.MkdirTemp("", "pgtest") // a test's own folder is closed to other accounts
	s.check(err)
	t.Cleanup(func() { _ = os.RemoveAll(s.dir) })
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		s.check(err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		s.check(os.Chown(s.dir, uid, gid))
		s.account = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	s.port = s.freePort()
	s.URL = urlAt(s.port)
	s.check(s.run("initdb", "-D", "data", "-U", "graphc", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"))
	t.Cleanup(func() { _ = s.run("pg_ctl", "stop", "-D", "data", "-m", "immediate") }) // it may be down already
	s.Up()
	return s
}

func skipWithout(t testing.TB, tool string) {
	t.Helper()
	if os.Getenv("GRAPHC_REQUIRE_TOOLS") == "1" {
		t.Fatal(tool + " is not installed")
	}
	t.Skip(tool + " is not installed")
}

func (s *Server) freePort() int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func urlAt(port int) string {
	return fmt.Sprintf("postgres://graphc@127.0.0.1:%d/postgres?sslmode=disable", port)
}

// Up starts the server, and waits until it answers.
func (s *Server) Up() {
	s.check(s.run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", fmt.Sprintf("-h 127.0.0.1 -p %d -k ''", s.port)))
}

// Crash ends the server without a checkpoint.
func (s *Server) Crash() { s.check(s.run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate")) }

func (s *Server) run(program string, args ...string) error {
	command := exec.Command(filepath.Join(s.bin, program), args...)
	command.Dir, command.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.account}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

func (s *Server) check(err error) {
	if err != nil {
		s.t.Helper()
		s.t.Fatal(err)
	}
}
