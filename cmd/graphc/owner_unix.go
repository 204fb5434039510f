//go:build unix

package main

import (
	"io/fs"
	"os"
	"syscall"
)

// restoreOwner matters to root, as in a container that has the user's folder mounted.
func restoreOwner(path string, before fs.FileInfo) {
	if stat, ok := before.Sys().(*syscall.Stat_t); ok {
		_ = os.Lchown(path, int(stat.Uid), int(stat.Gid)) // other users may not give a file away
	}
}
