//go:build !linux

package action

import "os/exec"

// dieWithParent needs what only Linux offers.
func dieWithParent(*exec.Cmd) {}
