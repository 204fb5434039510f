//go:build !unix && !windows

package action

import (
	"os"
	"os/exec"
)

// WebAssembly starts no program. These let the runtime build for it.

func inOwnGroup(*exec.Cmd) {}

func killGroup(*os.Process) {}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
