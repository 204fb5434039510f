package action

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func inOwnGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	cmd.Cancel = func() error { return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() }
}

// killGroup has nothing to add: the tree is ended by force in the first place.
func killGroup(*os.Process) {}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
