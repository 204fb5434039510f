package dsl

// A schema's name is replaced by the schema, so that the checks, the plan and a
// model all get one that stands by itself. Only a schema that contains itself, or that
// a component has twice, stays a reference, into the `$defs` of the one that uses it.

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/dsl/internal/language"
)

// A bundle is one schema that is being made to stand by itself.
type bundle struct {
	*parser
	field  Field
	open   map[target]bool
	names  map[target]string // of those that contain themselves
	defs   map[string]any
	used   []*schemaDocument // the files among those put in
	depth  int
	failed bool
}

type target struct {
	document *schemaDocument
	pointer  string
}

// bundle gives nil for a schema that is wrong. It also lists the files that it has put in.
func (p *parser) bundle(f Field, document *schemaDocument) (whole map[string]any, files []*schemaDocument) {
	if document.root == nil || document.inline && !hasNames(document.root) {
		return document.root, nil
	}
	b := &bundle{parser: p, field: f, open: map[target]bool{}, names: map[target]string{}, defs: map[string]any{}}
	whole, _ = b.follow(target{document, ""}).(map[string]any)
	if b.failed {
		return nil, nil
	}
	if len(b.defs) > 0 {
		own, _ := whole["$defs"].(map[string]any)
		maps.Copy(b.defs, own)
		whole = maps.Clone(whole)
		whole["$defs"] = b.defs
	}
	return whole, b.used
}

func hasNames(schema any) bool {
	switch schema := schema.(type) {
	case []any:
		return slices.ContainsFunc(schema, hasNames)
	case map[string]any:
		for _, inner := range schema {
			if hasNames(inner) {
				return true
			}
		}
	}
	return isNamedRef(schema)
}

func (b *bundle) follow(t target) any {
	if t.document == nil || t.document.root == nil {
		b.failed = true
		return nil
	}
	if b.open[t] && b.names[t] == "" {
		b.names[t] = b.newLabel(t)
	}
	if name := b.names[t]; name != "" {
		return map[string]any{"$ref": "#/$defs/" + name}
	}
	found, ok := pointInto(t.document.root, t.pointer)
	if !ok {
		return b.refuse(t.pointer, fmt.Errorf("%s has nothing at %s; check the part after `#`", quote(cmp.Or(t.document.file, t.document.label)), quote("#"+t.pointer)))
	}
	b.open[t] = true
	schema := b.copy(found, t.document)
	delete(b.open, t)
	if t.document.sharesParts && t.pointer != "" {
		if b.names[t] == "" {
			b.names[t] = b.newLabel(t)
		}
		b.defs[b.names[t]] = schema
		return map[string]any{"$ref": "#/$defs/" + b.names[t]}
	}
	if name := b.names[t]; name != "" {
		b.defs[name] = schema
	}
	return schema
}

func (b *bundle) newLabel(t target) string {
	label := t.document.label
	if t.pointer != "" {
		label = t.pointer[strings.LastIndexByte(t.pointer, '/')+1:]
	}
	label = cmp.Or(strings.Join(strings.FieldsFunc(label, func(char rune) bool { return !isNameChar(char) }), "_"), "Schema")
	for _, taken := b.defs[label]; taken; _, taken = b.defs[label] {
		label += "_"
	}
	b.defs[label] = true // until it has been copied
	return label
}

func pointInto(root any, pointer string) (found any, ok bool) {
	found, ok = root, pointer == "" || pointer[0] == '/'
	for _, step := range strings.Split(pointer, "/")[1:] {
		switch parent := found.(type) {
		case map[string]any:
			found, ok = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		case []any:
			index, err := strconv.Atoi(step)
			if ok = err == nil && index >= 0 && index < len(parent); ok {
				found = parent[index]
			}
		default:
			ok = false
		}
		if !ok {
			break
		}
	}
	return found, ok
}

// refuse reports a reference that leads nowhere, at the `$ref` that has some text in it.
func (b *bundle) refuse(text string, err error) any {
	at := headOf(b.field)
	if ref := findRef(b.field.Value, func(ref string) bool { return strings.Contains(ref, text) }); ref != nil {
		at = ref.Span
	}
	b.badFile(at, err)
	b.failed = true
	return nil
}

func (b *bundle) count(values, bytes int) {
	b.failed = b.failed || !b.expand(headOf(b.field), values, bytes)
}

// copy gives a schema with its references put in.
func (b *bundle) copy(schema any, document *schemaDocument) any {
	keywords, isMapping := schema.(map[string]any)
	b.depth++
	defer func() { b.depth-- }()
	if b.depth > maxNesting && !b.failed {
		b.report(codeLimit, headOf(b.field), fmt.Sprintf("with its names put in, this schema nests more than %d levels deep", maxNesting), "flatten it")
		b.failed = true
	}
	if b.count(1+len(keywords), 0); b.failed || !isMapping {
		return schema
	}
	own, referred := make(map[string]any, len(keywords)), any(nil)
	for _, keyword := range slices.Sorted(maps.Keys(keywords)) {
		inner := keywords[keyword]
		named, isNamed := inner.(namedRef)
		ref, isText := inner.(string)
		switch {
		case isNamed:
			referred = b.follow(target{b.documentNamed(Name(named)), ""})
		case document.inline:
			own[keyword] = b.copyUnder(keyword, inner, document)
		case keyword == "$ref" && isText:
			referred = b.byRef(ref, document)
		case !slices.Contains([]string{"$defs", "definitions", "$id", "$schema"}, keyword): // those that are used are put in
			own[keyword] = b.copyUnder(keyword, inner, document)
		}
	}
	return joinSchemas(own, referred)
}

func (b *bundle) copyUnder(keyword string, value any, document *schemaDocument) any {
	holds := kindUnder(keyword)
	switch value := value.(type) {
	case map[string]any:
		if holds == language.Subschema {
			return b.copy(value, document)
		}
		if holds == language.Entries {
			copied := make(map[string]any, len(value))
			for _, name := range slices.Sorted(maps.Keys(value)) {
				copied[name] = b.copy(value[name], document)
			}
			return copied
		}
	case []any:
		if b.count(len(value), 0); holds == language.List {
			copied := make([]any, len(value))
			for i, item := range value {
				copied[i] = b.copy(item, document)
			}
			return copied
		}
	case string:
		b.count(0, len(value))
	}
	return value
}

// joinSchemas is a schema that refers to another, and may add to it.
func joinSchemas(own map[string]any, referred any) any {
	switch {
	case referred == nil:
		return own
	case len(own) == 0:
		return referred
	}
	base, isMapping := referred.(map[string]any)
	clashes := !isMapping
	for keyword := range own {
		_, both := base[keyword]
		clashes = clashes || both && !slices.Contains([]string{"description", "title", "default", "examples"}, keyword)
	}
	if clashes {
		all, _ := own["allOf"].([]any)
		own["allOf"] = append(all, referred)
		return own
	}
	joined := maps.Clone(base)
	maps.Copy(joined, own)
	return joined
}

func (b *bundle) byRef(ref string, document *schemaDocument) any {
	if unescaped, err := url.PathUnescape(ref); err == nil {
		ref = unescaped
	}
	path, pointer, _ := strings.Cut(ref, "#")
	switch {
	case path == "":
		return b.follow(target{document, pointer})
	case b.files == nil:
		return b.follow(target{})
	}
	key := document.from.Name + "\x00" + path
	if b.documents[key] == nil {
		name, data, err := b.files.Read(document.from, path)
		if err == nil && b.documents["\x00"+name] == nil {
			b.documents["\x00"+name], err = b.readSchemaFile(name, data)
		}
		if err != nil {
			return b.refuse(path, err)
		}
		b.documents[key] = b.documents["\x00"+name]
	}
	if !slices.Contains(b.used, b.documents[key]) {
		b.used = append(b.used, b.documents[key])
	}
	return b.follow(target{b.documents[key], pointer})
}
