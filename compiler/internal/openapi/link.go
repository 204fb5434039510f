package openapi

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A linker points each `$ref` at its target, and reads the files that this needs.
type linker struct {
	read    ReadFile
	files   map[string]*node // by their path from the document's folder
	bytes   int
	visited map[place]bool
	pending []place
	refs    []place
}

// A place is a node and the file that has it.
type place struct {
	node *node
	file string
	// hasNames marks a mapping such as `properties`, whose keys are no keywords.
	hasNames bool
}

func (l *linker) file(name string) (*node, error) {
	if root := l.files[name]; root != nil {
		return root, nil
	}
	data, err := l.read(name)
	if err != nil {
		return nil, err
	}
	if l.bytes += len(data); l.bytes > MaxSize {
		return nil, fmt.Errorf("`%s` takes the OpenAPI document past the limit of %d MiB; use a form of it that keeps its `$ref`s, or only the part that you call", name, MaxSize>>20)
	}
	root, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("`%s` %w", name, err)
	}
	l.files[name] = root
	return root, nil
}

// link resolves the references that can be reached from what has been visited.
func (l *linker) link() error {
	for i := 0; i < len(l.pending); i++ { // it grows meanwhile
		if err := l.linkOne(l.pending[i]); err != nil {
			return err
		}
	}
	return l.refuseRings()
}

func (l *linker) visit(at place) {
	if (at.node.isMapping() || len(at.node.list()) > 0) && !l.visited[at] {
		l.visited[at], l.pending = true, append(l.pending, at)
	}
}

// linkOne goes only where this package reads, so a `$ref` in an example or an extension is mere data.
func (l *linker) linkOne(at place) error {
	for _, item := range at.node.items {
		l.visit(place{node: item, file: at.file})
	}
	for _, key := range at.node.keys {
		inner := place{node: at.node.fields[key], file: at.file}
		switch {
		case key == "$ref" && inner.node.text() != "":
			if err := l.follow(at, inner.node.text()); err != nil {
				return err
			}
		case at.hasNames, isMethod(key):
			l.visit(inner)
		case slices.Contains([]string{"paths", "definitions", "schemas", "securitySchemes", "properties", "responses", "content"}, key):
			inner.hasNames = true
			l.visit(inner)
		case slices.Contains([]string{"components", "parameters", "requestBody", "schema", "items", "additionalProperties", "allOf", "anyOf", "oneOf"}, key):
			l.visit(inner)
		}
	}
	return nil
}

func (l *linker) follow(from place, ref string) error {
	file, pointer, _ := strings.Cut(ref, "#")
	file, pointer = unescape(file), unescape(pointer)
	switch {
	case pointer != "" && pointer[0] != '/': // an `$anchor`, which is taken to allow anything
		return nil
	case file == "":
		file = from.file
	case !path.IsAbs(file) && !strings.Contains(file, ":"): // the others are refused as they are written
		file = path.Join(path.Dir(from.file), file)
	}
	target, err := l.file(file)
	if err != nil {
		return fmt.Errorf("in a `$ref` of `%s`, %w", from.file, err)
	}
	for _, step := range strings.Split(pointer, "/")[1:] {
		if index, err := strconv.Atoi(step); err == nil && 0 <= index && index < len(target.list()) {
			target = target.items[index]
		} else {
			target = target.get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	if target == nil {
		return fmt.Errorf("`%s` refers to `%s`, where there is nothing; mend that `$ref`", from.file, ref)
	}
	from.node.target, l.refs = target, append(l.refs, from)
	l.visit(place{target, file, from.hasNames})
	return nil
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// refuseRings finds references that lead only to each other. A schema that has itself as a field is no ring.
func (l *linker) refuseRings() error {
	for _, ref := range l.refs {
		n := ref.node
		for i := 0; n != nil && i <= maxNesting; i++ {
			n = n.target
		}
		if n != nil {
			return fmt.Errorf("the `$ref` to `%s` in `%s` leads round in a circle, or through more than %d others; put a definition in the place of one `$ref`",
				ref.node.get("$ref").text(), ref.file, maxNesting)
		}
	}
	return nil
}
