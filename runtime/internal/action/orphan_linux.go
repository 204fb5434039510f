package action

import (
	"os/exec"
	"syscall"
)

// dieWithParent keeps a killed run's program from running beside the one that a resume starts.
func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL }
