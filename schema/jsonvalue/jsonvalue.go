// Package jsonvalue defines the values that flow through a graph.
//
// A value is nil, a bool, an int, a float64, a [json.Number], a string, a []any
// or a map[string]any. A float is finite and text is valid UTF-8, so a value is
// the same after it was stored and read again. Values are shared and never modified.
//
// A whole number is an int if it fits one. A larger one is a json.Number, unless
// JSON writes a float64 with the very same digits, as it does for 1e19. So all
// that the first release stored is read as the value that it was. [Digits] reads all three.
package jsonvalue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"unicode/utf8"
)

// MaxDepth is how deep arrays and objects may nest.
const MaxDepth = 500

var (
	errNotUTF8 = errors.New("text is not valid UTF-8")
	errTooDeep = fmt.Errorf("value nests more than %d levels deep", MaxDepth)
)

// Parse reads exactly one JSON value.
func Parse(data []byte) (any, error) {
	var raw any
	if err := Decode(data, &raw); err != nil {
		return nil, err
	}
	return From(raw)
}

// Decode is [json.Unmarshal], except that it keeps every digit: a number in an
// `any` arrives as a [json.Number], for [Settle] or [From].
func Decode(data []byte, target any) error {
	if !utf8.Valid(data) {
		return errNotUTF8
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(target); err != nil {
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		return err
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return errors.New("more text follows the JSON value")
	}
	return nil
}

// Settle turns what [Decode] left in an `any` into a JSON value, in place. It
// has no limit on depth, since it serves values that were accepted before.
func Settle(decoded any) (settled any, err error) {
	switch v := decoded.(type) {
	case json.Number:
		return From(v)
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = Settle(v[i])
		}
	case map[string]any:
		for key, field := range v {
			if v[key], err = Settle(field); err != nil {
				break
			}
		}
	}
	return decoded, err
}

// Encode writes compact JSON with sorted keys, and leaves `<`, `>` and `&` alone.
func Encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}

// From turns a Go value into a JSON value, through its JSON encoding if need
// be. It never modifies its argument, and shares the parts that needed no change.
func From(value any) (any, error) {
	converted, _, err := converter(fromNumber).convert(value, 0)
	return converted, err
}

// converter says what becomes of a number's text.
type converter func(json.Number) (any, error)

func (c converter) convert(value any, depth int) (converted any, changed bool, err error) {
	switch v := value.(type) {
	case nil, bool, int:
		return value, false, nil
	case string:
		if !utf8.ValidString(v) {
			return nil, false, errNotUTF8
		}
		return value, false, nil
	case int64:
		return int(v), true, nil
	case float64:
		if v != math.Trunc(v) && !math.IsNaN(v) {
			return value, false, nil
		}
		converted, err = fromFloat(v)
		return converted, converted != value, err
	case json.Number:
		converted, err = c(v)
		return converted, converted != value, err
	case []any:
		return c.array(v, depth+1)
	case map[string]any:
		return c.object(v, depth+1)
	}
	data, err := json.Marshal(value)
	if err != nil {
		return nil, false, err
	}
	var raw any
	if err := Decode(data, &raw); err != nil {
		return nil, false, err
	}
	converted, _, err = c.convert(raw, depth)
	return converted, true, err
}

func (c converter) array(array []any, depth int) (any, bool, error) {
	if depth > MaxDepth {
		return nil, false, errTooDeep
	}
	if array == nil { // would be stored as null
		return []any{}, true, nil
	}
	result, copied := array, false
	for i, item := range array {
		converted, changed, err := c.convert(item, depth)
		if err != nil {
			return nil, false, err
		}
		if changed {
			if !copied {
				result, copied = slices.Clone(array), true
			}
			result[i] = converted
		}
	}
	return result, copied, nil
}

func (c converter) object(object map[string]any, depth int) (any, bool, error) {
	if depth > MaxDepth {
		return nil, false, errTooDeep
	}
	if object == nil { // would be stored as null
		return map[string]any{}, true, nil
	}
	result, copied := object, false
	for key, field := range object {
		if !utf8.ValidString(key) {
			return nil, false, errNotUTF8
		}
		converted, changed, err := c.convert(field, depth)
		if err != nil {
			return nil, false, err
		}
		if changed {
			if !copied {
				result, copied = maps.Clone(object), true
			}
			result[key] = converted
		}
	}
	return result, copied, nil
}

// Clone copies a value in depth, for code that may modify or keep it.
func Clone(value any) any {
	switch v := value.(type) {
	case []any:
		array := make([]any, len(v))
		for i, item := range v {
			array[i] = Clone(item)
		}
		return array
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, field := range v {
			object[key] = Clone(field)
		}
		return object
	}
	return value
}

// Equal compares two values in depth.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	case float64, json.Number: // 1e21 may also be written out
		order, ok := Compare(a, b)
		return ok && order == 0
	}
	return a == b
}

// Describe names a value's type for a message: "an integer", "nil".
func Describe(value any) string {
	switch value.(type) {
	case nil:
		return "nil"
	case bool:
		return "a boolean"
	case int, json.Number:
		return "an integer"
	case float64:
		return "a number"
	case string:
		return "a string"
	case []any:
		return "an array"
	}
	return "an object"
}

// Text gives a string as it is, and any other value as JSON.
func Text(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	data, _ := Encode(value) // a JSON value always encodes
	return string(data)
}
