package dsl

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"github.com/graphc/graphc/dsl/diag"
)

// ParseData reads a YAML or JSON document as plain data, by the rules and
// limits of a graph file. `${{ }}` stays text, and an empty document is null.
// The value is nil when the file could not be read. The source is never nil.
func ParseData(name string, data []byte) (*Value, *Source, []diag.Diagnostic) {
	r := newReader(name)
	return r.document(data), r.source, r.diagnostics()
}

func (r *reader) document(data []byte) *Value {
	if !r.decodeText(data) {
		return nil
	}
	root, ok := r.decodeYAML()
	if !ok {
		return nil
	}
	if root == nil {
		return &Value{flags: flagEmpty}
	}
	if root.Kind == yaml.ScalarNode && root.Style == 0 && r.foreignLine(root.Line) {
		return nil // it has swallowed the lines after it
	}
	limits := measurer{reader: r, anchors: map[*yaml.Node]extent{}}
	if _, ok := limits.measure(root, 0); !ok {
		return nil
	}
	value, _ := r.value(root, "")
	if r.runaway != nil {
		r.found = nil // what follows it was misread
		r.reportOpenQuote(r.runaway.Span.Start)
		return nil
	}
	return value
}

// decodeText fills the source, unless the data is no text at all.
func (r *reader) decodeText(data []byte) bool {
	if len(data) > MaxFileSize {
		r.report(codeLimit, Span{}, fmt.Sprintf("the file is larger than the limit of %d MiB", MaxFileSize>>20),
			"split it, or keep large data in a file of its own")
		return false
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil || strings.Contains(text, "\x00") {
		r.report(codeSyntax, Span{}, "the file is binary, not text: it has NUL bytes",
			"check the path; if this is UTF-16 without a byte order mark, save it as UTF-8")
		return false
	}
	r.source.Text = strings.ToValidUTF8(text, "\uFFFD")
	for i, char := range text {
		switch {
		case char == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD"):
			r.report(codeSyntax, r.runeAt(i), fmt.Sprintf("the file is binary, or text that is not UTF-8: it has the byte 0x%02X here", text[i]),
				"save it as UTF-8")
			return false
		case char < ' ' && !isSpace(byte(char)):
			r.report(codeSyntax, r.runeAt(i), fmt.Sprintf("the file has the control character U+%04X, which YAML does not allow", char),
				fmt.Sprintf("remove it, or write it as `\\u%04X` inside double quotes", char))
			return false
		}
	}
	return true
}

// decodeYAML returns the first document, or nil when there is none.
func (r *reader) decodeYAML() (root *yaml.Node, ok bool) {
	var masked string
	masked, r.masks = mask(r.source.Text)
	decoder := yaml.NewDecoder(strings.NewReader(masked))
	for {
		var document yaml.Node
		switch err := decodeNext(decoder, &document); {
		case errors.Is(err, io.EOF):
			return root, true
		case err != nil:
			r.explainSyntax(problemOf(decoder, err, r.source))
			return nil, false
		}
		switch content := document.Content[0]; {
		case content.Kind == yaml.ScalarNode && content.Value == "" && content.Style == 0: // a stray `---`
		case root == nil:
			root = content
		default:
			r.report(codeSyntax, r.source.lineSpan(document.Line), "a second YAML document starts here, and a file holds only one",
				"move it to a file of its own, or remove the `---` to join the two")
			return nil, false
		}
	}
}

// decodeNext turns the decoder's own panics into errors.
func decodeNext(decoder *yaml.Decoder, document *yaml.Node) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return decoder.Decode(document)
}
