// Package schema checks values against the JSON Schemas written in a graph,
// and publishes the JSON Schema of the graph language itself.
package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// resource is the address that a schema has while it is compiled.
const resource = "graphc:///schema"

// Schema is a compiled JSON Schema. It is safe for concurrent use, and a nil
// Schema accepts every value.
type Schema struct {
	plain  *plainSchema // nil unless the schema has only everyday keywords
	full   func() (*jsonschema.Schema, error)
	source map[string]any
}

// Compile prepares a JSON Schema 2020-12. A `$ref` can only point into the
// schema itself: no file is read and no request made. The error is an [*Error].
func Compile(schemaJSON map[string]any) (*Schema, error) {
	s := &Schema{
		source: schemaJSON,
		plain:  newPlainSchema(schemaJSON),
		full:   sync.OnceValues(func() (*jsonschema.Schema, error) { return compileFull(schemaJSON) }),
	}
	if s.plain == nil {
		if _, err := s.full(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Validate checks a JSON value, as package jsonvalue defines it. Of several
// faults it always names the same one. The error is an [*Error].
func (s *Schema) Validate(value any) (err error) {
	if s == nil || s.plain != nil && s.plain.surelyAccepts(value) {
		return nil
	}
	full, err := s.full()
	if err != nil {
		return err
	}
	defer recoverInto(&err)
	if err := full.Validate(value); err != nil {
		if tree, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
			restoreDigits(tree, s.source)
		}
		return explain(err, value)
	}
	return nil
}

type outsideRefError string

func (e outsideRefError) Error() string {
	return fmt.Sprintf("%q is outside the schema, and no file or address is ever read", string(e))
}

func compileFull(schemaJSON map[string]any) (compiled *jsonschema.Schema, err error) {
	defer recoverInto(&err)
	// Without `$schema` the library would assert `format`, which 2020-12 only annotates.
	declared := map[string]any{"$schema": jsonschema.Draft2020.URL()}
	maps.Copy(declared, schemaJSON)
	data, err := jsonvalue.Encode(declared)
	if err != nil {
		return nil, &Error{Message: err.Error()}
	}
	compiler := jsonschema.NewCompiler()
	compiler.Draft = jsonschema.Draft2020
	compiler.LoadURL = func(url string) (io.ReadCloser, error) { return nil, outsideRefError(withoutResource(url)) }
	if err := compiler.AddResource(resource, bytes.NewReader(data)); err != nil {
		return nil, explain(err, schemaJSON)
	}
	compiled, err = compiler.Compile(resource)
	if wrapper, ok := errors.AsType[*jsonschema.SchemaError](err); ok && wrapper.Err != nil {
		err = wrapper.Err
	}
	if err != nil {
		return nil, explain(err, schemaJSON)
	}
	return compiled, nil
}

// recoverInto guards calls of the library, which panics on numbers such as NaN.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = &Error{Message: fmt.Sprintf("cannot be checked: %v", cause)}
	}
}
