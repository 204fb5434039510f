package dsl

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func (b *bundle) readSchemaFile(name string, data []byte) (*schemaDocument, error) {
	if len(data) > MaxFileSize {
		return nil, tooLarge(name)
	}
	r := newSharedReader(name)
	value := r.document(data)
	b.adopt([]*Source{r.source}, b.namedAt(headOf(b.field), r.diagnostics()))
	label, _, _ := strings.Cut(filepath.Base(name), ".")
	document := &schemaDocument{from: r.source, label: label, file: name, written: value}
	if len(r.found) > 0 {
		return document, nil
	}
	if document.root, _ = value.JSON().(map[string]any); document.root == nil {
		return nil, fmt.Errorf("%s holds no schema; a schema is a mapping, in JSON or YAML", quote(name))
	}
	return document, nil
}

// blameSchemaFile reports a schema's fault in the file that it was put in from, if there is one.
// The bundle has moved its parts, so the place is found by its last key and its value.
func (p *parser) blameSchemaFile(f Field, files []*schemaDocument, whole map[string]any, fault *schema.Error) bool {
	if len(fault.Path) == 0 {
		return false
	}
	pointer := ""
	for _, step := range fault.Path {
		pointer += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(fmt.Sprint(step))
	}
	wrong, _ := pointInto(whole, pointer)
	key := fmt.Sprint(fault.Path[len(fault.Path)-1])
	for _, file := range files {
		at := findEntry(file.written, key, wrong)
		if at == nil {
			continue
		}
		help := "a schema is JSON Schema 2020-12"
		if draft, _ := file.root["$schema"].(string); draft != "" && !strings.Contains(draft, "2020-12") {
			help = "the file's `$schema` names another draft, but graphc reads it as JSON Schema 2020-12: write this part as that does"
		}
		p.misshapen(at.Span, quote(key)+" is not valid in a schema: "+fault.Message, help).note(headOf(f), "the file is used here")
		return true
	}
	return false
}

// findEntry finds a value under a key, at any depth.
func findEntry(v *Value, key string, value any) *Value {
	if found := v.Field(key); found != nil && jsonvalue.Equal(found.JSON(), value) {
		return found
	}
	inner := slices.Clone(v.Items)
	for _, field := range v.Fields {
		inner = append(inner, field.Value)
	}
	for _, part := range inner {
		if found := findEntry(part, key, value); found != nil {
			return found
		}
	}
	return nil
}
