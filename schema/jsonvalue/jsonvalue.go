// Package jsonvalue defines the values that flow through a graph.
//
// A value is nil, a bool, an int, a float64, a string, a []any or a
// map[string]any. A whole number is always an int, a float is finite and text
// is valid UTF-8, so a value is the same after it was stored and read again.
// Values are shared and never modified.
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
	"strconv"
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
	converted, _, err := convert(value, 0)
	return converted, err
}

func convert(value any, depth int) (converted any, changed bool, err error) {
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
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, false, fmt.Errorf("%v is not a number that JSON can hold", v)
		}
		if v == math.Trunc(v) && v >= math.MinInt64 && v < math.MaxInt64 {
			return int(v), true, nil
		}
		return value, false, nil
	case json.Number:
		if whole, err := strconv.Atoi(string(v)); err == nil {
			return whole, true, nil
		}
		float, err := v.Float64()
		if err != nil {
			return nil, false, fmt.Errorf("the number %.40s is out of range", string(v))
		}
		converted, _, err = convert(float, depth)
		return converted, true, err
	case []any:
		return convertArray(v, depth+1)
	case map[string]any:
		return convertObject(v, depth+1)
	}
	data, err := json.Marshal(value)
	if err != nil {
		return nil, false, err
	}
	var raw any
	if err := Decode(data, &raw); err != nil {
		return nil, false, err
	}
	converted, _, err = convert(raw, depth)
	return converted, true, err
}

func convertArray(array []any, depth int) (any, bool, error) {
	if depth > MaxDepth {
		return nil, false, errTooDeep
	}
	if array == nil { // would be stored as null
		return []any{}, true, nil
	}
	result, copied := array, false
	for i, item := range array {
		converted, changed, err := convert(item, depth)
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

func convertObject(object map[string]any, depth int) (any, bool, error) {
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
		converted, changed, err := convert(field, depth)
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
	case int:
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
