package cli

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/graphc/graphc/cmd/internal/report"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

const duplicateName = "duplicate-name"

// A graphName is what is kept of a graph to compare it with the others in its folder.
type graphName struct {
	text     string
	at       diag.Location
	source   *dsl.Source
	silenced bool
}

func nameOf(tree *dsl.Graph) graphName {
	if tree.Name.Text == "" {
		return graphName{}
	}
	at := tree.Source.Locate(tree.Name.Span)
	silenced := slices.ContainsFunc(tree.Ignores, func(ignore dsl.Ignore) bool {
		return ignore.Code.Text == duplicateName && ignore.Line == at.Line
	})
	return graphName{tree.Name.Text, at, tree.Source, silenced}
}

// takenNames has the first graph of each name in each folder.
type takenNames map[folderAndName]graphName

type folderAndName struct{ folder, name string }

// add reports a name that is taken. A graph that silences the warning takes no name.
func (taken takenNames) add(name graphName, to *report.Report) {
	if name.text == "" || name.silenced {
		return
	}
	key := folderAndName{filepath.Dir(name.at.File), name.text}
	first, isTaken := taken[key]
	if !isTaken {
		taken[key] = name
		return
	}
	to.Add(diag.Diagnostic{
		Location: name.at, Severity: diag.Warning, Code: duplicateName,
		Message: fmt.Sprintf("another graph in this folder is named `%s`, so `graphc serve` refuses the folder", name.text),
		Help:    "give each graph a name of its own",
		Related: []diag.Related{{Location: first.at, Message: "the other graph is here"}},
	}, name.source)
}
