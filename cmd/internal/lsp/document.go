package lsp

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

const byteOrderMark = "\uFEFF"

// A buffer converts between a file's byte offsets and the editor's positions.
type buffer struct {
	uri    string
	source *dsl.Source
	marked bool  // the editor counts a byte order mark, which the source lacks
	pairs  []int // the offsets of the characters that take two UTF-16 units
}

func newBuffer(uri string, source *dsl.Source) buffer {
	b := buffer{uri: uri, source: source}
	for offset, char := range source.Text {
		if utf16.RuneLen(char) == 2 {
			b.pairs = append(b.pairs, offset)
		}
	}
	return b
}

// A document is one version of an open graph.
type document struct {
	buffer
	path      string
	version   int
	workspace workspace

	// These are worked out when first needed.
	result *compiler.Result
	closed map[string]buffer // the result's files that are not open, by path
	graph  *dsl.Graph
	index  *index
}

func (w workspace) newDocument(uri string, version int, text string) *document {
	d := &document{path: pathOf(uri), version: version, workspace: w}
	rest, marked := strings.CutPrefix(text, byteOrderMark)
	d.buffer = newBuffer(uri, &dsl.Source{Name: d.path, Text: rest})
	d.marked = marked
	return d
}

func (d *document) compiled() *compiler.Result {
	if d.result == nil {
		d.result = d.workspace.compile(d.path, d.source.Text)
		d.closed = map[string]buffer{}
	}
	return d.result
}

// tree is the syntax tree of as much of the text as can be read.
func (d *document) tree() *dsl.Graph {
	if d.graph == nil {
		if d.graph, _ = dsl.Parse(d.path, []byte(d.source.Text)); d.graph.Broken {
			text, _ := mend(d.source.Text, noCursor, mostBlanks)
			d.graph, _ = dsl.Parse(d.path, []byte(text))
		}
	}
	return d.graph
}

func (d *document) mentions() []mention { return d.indexed().mentions }

func (d *document) indexed() *index {
	if d.index == nil {
		d.index = indexOf(d.tree())
	}
	return d.index
}

// namesOtherFiles reports whether a change elsewhere may change what was compiled.
func (d *document) namesOtherFiles() bool {
	g := d.compiled().Tree()
	return len(g.Others)+len(g.Services) > 0 ||
		len(subgraphFiles(g)) > 0 ||
		slices.ContainsFunc(d.compiled().Diagnostics, func(found diag.Diagnostic) bool { return found.Code == "bad-file" })
}

// subgraphFiles lists the `file` of each `graph` node and tool.
func subgraphFiles(g *dsl.Graph) (files []*dsl.Value) {
	add := func(action *dsl.Action) {
		if isKind(action, plan.Subgraph) && action.Args.Field("file") != nil {
			files = append(files, action.Args.Field("file"))
		}
	}
	for _, tool := range g.Tools {
		add(tool.Action)
	}
	for _, node := range g.Nodes {
		add(node.Action)
	}
	return files
}

func isKind(action *dsl.Action, kind plan.ActionKind) bool {
	return action != nil && action.Kind.Text == string(kind)
}

// offset takes a position past the end of a line for that end.
func (b buffer) offset(at position) int {
	start, line := b.source.Offset(at.Line+1, 1), b.source.Line(at.Line+1)
	units := b.firstUnit(at.Line)
	for i, char := range line {
		if units >= at.Character {
			return start + i
		}
		units += utf16.RuneLen(char)
	}
	return start + len(line)
}

func (b buffer) position(offset int) position {
	at := b.source.Locate(dsl.Span{Start: offset})
	from, _ := slices.BinarySearch(b.pairs, b.source.Offset(at.Line, 1))
	to, _ := slices.BinarySearch(b.pairs, offset)
	return position{Line: at.Line - 1, Character: b.firstUnit(at.Line-1) + at.Column - 1 + to - from}
}

func (b buffer) firstUnit(line int) int {
	if line == 0 && b.marked {
		return 1
	}
	return 0
}

func (b buffer) rangeOf(span dsl.Span) textRange {
	return textRange{b.position(span.Start), b.position(span.End)}
}

func (b buffer) spanAt(at diag.Location) dsl.Span {
	return dsl.Span{Start: b.source.Offset(at.Line, at.Column), End: b.source.Offset(at.EndLine, at.EndColumn)}
}

func (b buffer) edit(edits ...textEdit) workspaceEdit {
	return workspaceEdit{Changes: map[string][]textEdit{b.uri: edits}}
}

func splice(text string, span dsl.Span, replacement string) string {
	return text[:span.Start] + replacement + text[span.End:]
}

// touches counts a span's end too, where the cursor rests after typing a word.
func touches(span dsl.Span, offset int) bool { return span.Start <= offset && offset <= span.End }

// lineAround is the line that holds an offset, without its line break.
func lineAround(text string, offset int) dsl.Span {
	line := dsl.Span{Start: strings.LastIndexAny(text[:offset], "\r\n") + 1, End: len(text)}
	if n := strings.IndexAny(text[offset:], "\r\n"); n >= 0 {
		line.End = offset + n
	}
	return line
}

func isWordChar(char rune) bool {
	return char == '_' || char < unicode.MaxASCII && (unicode.IsLetter(char) || unicode.IsDigit(char))
}

// wordAround is the name that touches an offset. It may be empty.
func wordAround(text string, offset int) dsl.Span {
	return dsl.Span{
		Start: len(strings.TrimRightFunc(text[:offset], isWordChar)),
		End:   len(text) - len(strings.TrimLeftFunc(text[offset:], isWordChar)),
	}
}
