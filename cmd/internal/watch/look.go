package watch

import (
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
)

const (
	// coarsestTime is above the 2 s to which FAT rounds a file's time. For so long
	// after a change, another may leave the size and the time as they are.
	coarsestTime = 3 * time.Second
	// maxSummed bounds what is read of a file.
	maxSummed = 64 << 20
)

// A look is what a file or a folder was like at one moment.
type look struct {
	info fs.FileInfo // nil if it was not there
	sum  uint32      // of a file's bytes, or of the names in a folder
	// since is when info was first seen, and summed is when sum was taken.
	since, summed time.Time
}

// lookAt reads a path only if its stats do not show that it is as it was before.
func lookAt(path string, before look) look {
	info, err := os.Stat(path)
	if err != nil {
		return look{}
	}
	now := look{info: info, since: time.Now(), summed: time.Now()}
	if sameStats(before.info, info) {
		if before.summed.Sub(before.since) > coarsestTime {
			return before
		}
		now.since = before.since
	}
	now.sum = sumOf(path, info)
	return now
}

func sameStats(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode() && os.SameFile(a, b)
}

// sumOf leaves it to the compiler to say why a path cannot be read.
func sumOf(path string, info fs.FileInfo) uint32 {
	sum := crc32.NewIEEE()
	if info.IsDir() {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") { // editors keep hidden files beside those that they edit
				_, _ = io.WriteString(sum, entry.Name()+"/")
			}
		}
	} else if info.Mode().IsRegular() { // a pipe would block
		if file, err := os.Open(path); err == nil {
			defer file.Close()
			_, _ = io.CopyN(sum, file, maxSummed)
		}
	}
	return sum.Sum32()
}

// differs goes by a folder's names alone, since a save by renaming changes its time.
func (l look) differs(other look) bool {
	if l.isFolder() && other.isFolder() {
		return l.sum != other.sum
	}
	return l.sum != other.sum || !sameStats(l.info, other.info)
}

func (l look) isFolder() bool { return l.info != nil && l.info.IsDir() }

func (l look) hasText() bool { return l.info != nil && l.info.Mode().IsRegular() && l.info.Size() > 0 }
