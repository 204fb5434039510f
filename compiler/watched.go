package compiler

import "io/fs"

// watchedFiles tells [Project.Watch] of each path before it is used.
type watchedFiles struct {
	fileSystem
	watch func(path string)
}

func (f watchedFiles) stat(name string) (fs.FileInfo, error) {
	f.watch(name)
	return f.fileSystem.stat(name)
}

func (f watchedFiles) open(name string) (fs.File, error) {
	f.watch(name)
	return f.fileSystem.open(name)
}

func (f watchedFiles) list(dir string) ([]fs.DirEntry, error) {
	f.watch(dir)
	return f.fileSystem.list(dir)
}

// resolve is all that happens to a link that leads out of the root.
func (f watchedFiles) resolve(name string) string {
	f.watch(name)
	return f.fileSystem.resolve(name)
}

// nameIn is all that happens to a rules file that is not there.
func (f watchedFiles) nameIn(folder, file, main string) string {
	name := f.fileSystem.nameIn(folder, file, main)
	f.watch(name)
	return name
}

// sharesFiles reports whether the project may keep included files and rules for other
// compilations. In an editor they change in between, and a watcher must hear of each one.
func (l *loader) sharesFiles() bool { return len(l.unsaved) == 0 && l.project.Watch == nil }
