//go:build unix

package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// Two sessions are fewer than a store's connections, and they are used in turn.
// So a client's transactions do land in different sessions.
const pgBouncerSettings = `
[databases]
postgres = host=127.0.0.1 port=%d user=graphc
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
`

// StartPgBouncer puts PgBouncer in front of the server, in transaction mode and
// with no help for prepared statements. It returns the URL to use.
func (s *Server) StartPgBouncer() string {
	s.t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer"
	}
	version, err := exec.Command(program, "--version").Output()
	if err != nil {
		skipWithout(s.t, "PgBouncer")
	}
	var major, minor int
	_, err = fmt.Sscanf(string(version), "PgBouncer %d.%d", &major, &minor)
	s.check(err)
	port := s.freePort()
	settings := fmt.Sprintf(pgBouncerSettings, s.port, port)
	if major > 1 || minor >= 21 { // earlier releases have no such help, and refuse the setting
		settings += "max_prepared_statements = 0\n"
	}
	s.check(os.WriteFile(filepath.Join(s.dir, "pgbouncer.ini"), []byte(settings), 0o644))
	command := exec.Command(program, "pgbouncer.ini")
	command.Dir, command.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.account}
	s.check(command.Start())
	s.t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	for began := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		if err == nil {
			s.check(conn.Close())
			return urlAt(port)
		}
		if time.Since(began) > time.Minute {
			s.t.Fatal("PgBouncer does not listen:", err)
		}
	}
}
