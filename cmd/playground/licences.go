package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var licenceName = regexp.MustCompile(`(?i)licen[cs]e|^copying|^notice`)

// writeLicences gathers the notices that the bundled code asks a copy to carry.
func (s site) writeLicences() error {
	folders, err := s.bundledFolders()
	if err != nil {
		return err
	}
	// Viz.js comes with no file of notices.
	notices, err := os.ReadFile(filepath.Join(s.web, "notices.txt"))
	if err != nil {
		return err
	}
	all := bytes.NewBuffer(notices)
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		files, err := os.ReadDir(folders[name])
		if err != nil {
			return err
		}
		for _, f := range files {
			if f.IsDir() || !licenceName.MatchString(f.Name()) || filepath.Ext(f.Name()) == ".go" {
				continue
			}
			text, err := os.ReadFile(filepath.Join(folders[name], f.Name()))
			if err != nil {
				return err
			}
			fmt.Fprintf(all, "\n==== %s: %s\n\n%s", name, f.Name(), text)
		}
	}
	return os.WriteFile(filepath.Join(s.out, "licences.txt"), all.Bytes(), 0o666)
}

// bundledFolders has the folder of each library in the site, by the library's name.
func (s site) bundledFolders() (map[string]string, error) {
	folders := map[string]string{"Go": s.goRoot, "lit-html": filepath.Join(s.root, "runtime", "server", "viewer", "lib", "lit-html")}
	modules, err := output(s.root, forWasm, "go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", wasmPackage)
	if err != nil {
		return nil, err
	}
	for line := range strings.SplitSeq(modules, "\n") {
		if name, dir, ok := strings.Cut(line, " "); ok {
			folders[name] = dir
		}
	}
	packages, err := output(s.web, nil, "npm", "ls", "--omit=dev", "--all", "--parseable")
	if err != nil {
		return nil, err
	}
	for dir := range strings.SplitSeq(packages, "\n") {
		if _, name, ok := strings.Cut(filepath.ToSlash(dir), "/node_modules/"); ok {
			folders[name] = dir
		}
	}
	return folders, nil
}
