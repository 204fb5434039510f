package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A project is a set of files that the page opens together.
type project struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Files []file `json:"files"`
}

type file struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// writeExamples writes the first graph and a blank one, and then each folder of examples/ that has a graph of its name.
func (s site) writeExamples(to string) error {
	var projects []project
	for _, own := range []struct{ folder, title string }{{"first", "A first graph"}, {"blank", "Your own graph"}} {
		p, err := readProject(filepath.Join(s.root, "cmd", "playground", own.folder))
		if err != nil {
			return err
		}
		p.Title = own.title
		projects = append(projects, p)
	}
	folders, err := os.ReadDir(filepath.Join(s.root, "examples"))
	if err != nil {
		return err
	}
	for _, folder := range folders {
		dir := filepath.Join(s.root, "examples", folder.Name())
		if _, err := os.Stat(filepath.Join(dir, folder.Name()+".graph.yaml")); err != nil {
			continue
		}
		example, err := readProject(dir)
		if err != nil {
			return err
		}
		projects = append(projects, example)
	}
	data, err := json.Marshal(projects)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o666)
}

// readProject puts the files that are named after the folder first. It leaves out Go
// programs, and whatever a run has left in the folder.
func readProject(dir string) (project, error) {
	name, folder := filepath.Base(dir), os.DirFS(dir)
	var own, others []file
	err := fs.WalkDir(folder, ".", func(at string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || at == ".":
			return err
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "out"):
			return fs.SkipDir
		case strings.HasPrefix(entry.Name(), ".") || !slices.Contains([]string{".yaml", ".json", ".txt", ".md", ".py"}, path.Ext(at)):
			return nil
		}
		text, err := fs.ReadFile(folder, at)
		if strings.HasPrefix(at, name+".") {
			own = append(own, file{at, string(text)})
		} else {
			others = append(others, file{at, string(text)})
		}
		return err
	})
	return project{ID: name, Title: name, Files: append(own, others...)}, err
}
