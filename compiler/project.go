package compiler

import (
	"io/fs"
	"sync"
)

// Project compiles many graphs, and reads once each file that they share. The zero
// Project is ready to use, and its methods are safe for concurrent use.
type Project struct {
	// Root is the folder in which every file must lie that a graph includes or reads.
	// By default it is the graph's Git repository, or else the current folder if the
	// graph is below it, or else the graph's own folder.
	Root string
	// SkipWarnings leaves out the checks that only warn. They take most of the time,
	// and the plan is the same without them.
	SkipWarnings bool
	// SkipRules leaves rules unproved, so that a graph which breaks one still has a plan.
	SkipRules bool
	// FS, if it is set, has all the files, as for [CompileFS]. Root is then a folder in it, by default its top.
	FS fs.FS
	// Watch, if it is set, is given each file and folder that a compilation depends on, before
	// that is read, and also if it is missing. It may get a path twice, and from two goroutines.
	// Included files and rules are then read anew for each graph.
	Watch func(path string)

	included  sync.Map // includeKey to *sharedFile
	folders   sync.Map // folderKey to a function that gives its *folderRules
	documents sync.Map // a file's identity to *sharedDocument
}

// CompileFile is the function of that name, within the project.
func (p *Project) CompileFile(path string) (*Result, error) {
	data, err := readAll(p.files().open(path))
	if err != nil {
		return nil, err
	}
	return p.CompileSource(path, data), nil
}

func (p *Project) files() fileSystem {
	var files fileSystem = osFiles{}
	if p.FS != nil {
		files = fsFiles{p.FS}
	}
	if p.Watch != nil {
		return watchedFiles{files, p.Watch}
	}
	return files
}

// CompileSource is the function of that name, within the project.
func (p *Project) CompileSource(path string, data []byte) *Result {
	return p.CompileUnsaved(path, data, nil)
}
