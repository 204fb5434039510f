package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// packedAt dates every file, so that the same source gives the same archive.
var packedAt = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// contents has an archive's files by name.
type contents map[string]file

type file struct {
	data []byte
	mode fs.FileMode
}

// add puts what a pattern matches in dir into a folder of the archive.
func (c contents) add(folder, dir, pattern string, mode fs.FileMode) error {
	source := os.DirFS(dir)
	matches, err := fs.Glob(source, pattern)
	for _, match := range matches {
		err = errors.Join(err, fs.WalkDir(source, match, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(source, name)
			c[path.Join(folder, name)] = file{data, mode}
			return err
		}))
	}
	return err
}

// addLicences takes the notices that the linked modules ask a binary to carry.
// Each line has a module's path and its folder.
func (c contents) addLicences(modules string) (err error) {
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(modules, "\n"))) {
		if name, dir, ok := strings.Cut(line, " "); ok {
			for _, pattern := range []string{"LICEN[CS]E*", "Licen[cs]e*", "COPYING*", "NOTICE*"} {
				err = errors.Join(err, c.add("licences/"+name, dir, pattern, 0o644))
			}
		}
	}
	return err
}

// pack puts the files in one folder, after which it names the archive.
func (c contents) pack(folder string, zipped bool) (name string, archive []byte, err error) {
	var out bytes.Buffer
	if zipped {
		w := zip.NewWriter(&out)
		err = c.each(folder, func(name string, f file) (io.Writer, error) {
			header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: packedAt}
			header.SetMode(f.mode)
			return w.CreateHeader(header)
		})
		name, err = folder+".zip", errors.Join(err, w.Close())
	} else {
		compressed := gzip.NewWriter(&out)
		w := tar.NewWriter(compressed)
		err = c.each(folder, func(name string, f file) (io.Writer, error) {
			return w, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(f.data)), Mode: int64(f.mode), ModTime: packedAt})
		})
		name, err = folder+".tar.gz", errors.Join(err, w.Close(), compressed.Close())
	}
	return name, out.Bytes(), err
}

func (c contents) each(folder string, create func(name string, f file) (io.Writer, error)) error {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		w, err := create(folder+"/"+name, c[name])
		if err != nil {
			return err
		}
		if _, err := w.Write(c[name].data); err != nil {
			return err
		}
	}
	return nil
}
