package compiler

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// maxIncludeDepth is how deeply shared files may include each other.
const maxIncludeDepth = 32

// A sharedFile is parsed once, and never changed after that.
type sharedFile struct {
	tree  *dsl.Graph
	found []diag.Diagnostic
	// ownChain is set if what was found depends on the files that included it.
	ownChain bool
}

// An includeKey has all that decides what a shared file comes to.
type includeKey struct {
	name string
	root string
	// hidden is the graph's folder if that is hidden, since paths may then stay in it.
	hidden string
}

// includes is what one compilation knows of shared files.
type includes struct {
	chain    []string // of the files being parsed
	parsed   map[string]*sharedFile
	ownChain int // how often a file was refused for the way that led to it
}

// Include is a part of [dsl.Files].
func (l *loader) Include(from *dsl.Source, relative string) (*dsl.Graph, []diag.Diagnostic, error) {
	name, err := l.locate(from, relative)
	if err != nil {
		return nil, nil, err
	}
	if err := l.refuseChain(name); err != nil {
		l.ownChain++
		return nil, nil, err
	}
	shared := l.parsed[name]
	if shared == nil {
		if shared, err = l.sharedFile(name); err != nil {
			return nil, nil, err
		}
		if l.parsed == nil {
			l.parsed = map[string]*sharedFile{}
		}
		l.parsed[name] = shared
	}
	if shared.ownChain {
		l.ownChain++
	}
	return shared.tree, shared.found, nil
}

func (l *loader) refuseChain(name string) error {
	identity := l.system.identity(name)
	if first := slices.IndexFunc(l.chain, func(open string) bool { return l.system.identity(open) == identity }); first >= 0 {
		var ring []string
		for _, open := range l.chain[first:] {
			ring = append(ring, filepath.Base(open))
		}
		return fmt.Errorf("`%s` includes itself: %s; move what they share into a third file", ring[0], strings.Join(append(ring, ring[0]), " → "))
	}
	if len(l.chain) >= maxIncludeDepth {
		return fmt.Errorf("files include each other more than %d levels deep; list some of them in the graph itself", maxIncludeDepth)
	}
	return nil
}

// sharedFile parses a file, unless the project has done so for another graph.
func (l *loader) sharedFile(name string) (*sharedFile, error) {
	b := l.limits()
	key := includeKey{name: name, root: b.root}
	if way, _ := filepath.Rel(b.root, b.graph); slices.ContainsFunc(strings.Split(filepath.ToSlash(way), "/"), isHidden) {
		key.hidden = b.graph
	}
	lasts := l.sharesFiles()
	if known, ok := l.project.included.Load(key); ok && lasts {
		return known.(*sharedFile), nil
	}
	data, err := l.read(name)
	if err != nil {
		return nil, l.unreadable(name, err)
	}
	if len(data) > dsl.MaxFileSize {
		return nil, fmt.Errorf("`%s` is larger than the limit of %d MiB; split it", name, dsl.MaxFileSize>>20)
	}
	shared, refusedBefore := new(sharedFile), l.ownChain
	l.chain = append(l.chain, name)
	shared.tree, shared.found = dsl.ParseShared(name, data, l)
	l.chain = l.chain[:len(l.chain)-1]
	if shared.ownChain = l.ownChain > refusedBefore; lasts && !shared.ownChain {
		l.project.included.Store(key, shared)
	}
	return shared, nil
}
