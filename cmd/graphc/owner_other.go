//go:build !unix

package main

import "io/fs"

// restoreOwner leaves it to the folder, whose rights a new file inherits.
func restoreOwner(string, fs.FileInfo) {}
