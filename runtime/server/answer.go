package server

// A callback's body is the vendor's own. Its Content-Type is often wrong, so
// the body and the question's schema decide how it is read.

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/runtime/server/internal/form"
	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// wholeAnswer is the form's one field, where the answer has no fields of its own.
const wholeAnswer = "graphc_answer"

// maxFields bounds the values in a form.
const maxFields = 1000

// readAnswer leaves the fields of a form in r.PostForm.
func readAnswer(r *http.Request, data []byte, returns object) (answer any, err error) {
	media, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	charset := encoding.Nop
	if name := parameters["charset"]; name != "" {
		if charset, err = htmlindex.Get(name); err != nil {
			return nil, invalid("the charset %.40q is not known", name)
		}
	}
	if media == "multipart/form-data" {
		fields, err := multipartFields(data, parameters["boundary"])
		if err != nil {
			return nil, invalid("the body is not a form: %v", err)
		}
		r.PostForm = fields
		return typedForm(fields, charset, returns)
	}
	text, err := decoded(string(data), charset)
	if err != nil {
		return nil, err
	}
	text = strings.TrimPrefix(text, "\uFEFF")
	trimmed := strings.TrimSpace(text)
	value, notJSON := jsonvalue.Parse([]byte(trimmed))
	_, isQuoted := value.(string)
	wantsText := returns["type"] == "string"
	switch {
	case trimmed == "" && returns["type"] == "object":
		return object{}, nil
	case trimmed == "" && !wantsText:
		return nil, nil
	case notJSON == nil && (isQuoted || !wantsText):
		return value, nil
	case looksLikeForm(trimmed) && (!wantsText || strings.HasPrefix(trimmed, wholeAnswer+"=")):
		// A semicolon is text here, as browsers have it.
		if r.PostForm, err = url.ParseQuery(strings.ReplaceAll(strings.TrimSpace(string(data)), ";", "%3B")); err != nil {
			return nil, invalid("the body is not a form: %v", err)
		}
		return typedForm(r.PostForm, charset, returns)
	case !wantsText && (strings.HasSuffix(media, "json") || (startsAsJSON(trimmed) && !accepts(returns, text))):
		return nil, invalid("the body is not JSON: %s", form.JSONFault(text, notJSON))
	}
	return text, nil
}

func startsAsJSON(text string) bool { return strings.IndexAny(strings.TrimSpace(text), "{[") == 0 }

func decoded(text string, charset encoding.Encoding) (string, error) {
	text, err := charset.NewDecoder().String(text)
	if err != nil || !utf8.ValidString(text) {
		return "", invalid("the body is not UTF-8, and its Content-Type names no other charset that fits")
	}
	return text, nil
}

func looksLikeForm(text string) bool {
	name, _, found := strings.Cut(text, "=")
	return found && name != "" && !strings.ContainsAny(name, " \t\r\n\"{<")
}

// multipartFields leaves out files.
func multipartFields(data []byte, boundary string) (url.Values, error) {
	fields, parts := url.Values{}, multipart.NewReader(bytes.NewReader(data), boundary)
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return fields, nil
		}
		var value []byte
		if err == nil {
			value, err = io.ReadAll(part)
		}
		if err != nil {
			return nil, err
		}
		if part.FileName() == "" {
			fields.Add(part.FormName(), string(value))
		}
	}
}

// typedForm reads each field that the schema names as `-i` would. The others stay text.
func typedForm(fields url.Values, charset encoding.Encoding, returns object) (any, error) {
	properties, _ := returns["properties"].(object)
	answer, count := object{}, 0
	for name, texts := range fields {
		if count += len(texts); count > maxFields {
			return nil, invalid("a form has at most %d values", maxFields)
		}
		name, err := decoded(strings.TrimSuffix(name, "[]"), charset)
		for i := 0; err == nil && i < len(texts); i++ {
			texts[i], err = decoded(texts[i], charset)
		}
		if err != nil {
			return nil, err
		}
		if name == wholeAnswer && len(fields) == 1 {
			return checkedField("the answer", texts, returns)
		}
		// A browser sends a field that was left empty too.
		property, _ := properties[name].(object)
		if len(texts) > 1 || texts[0] != "" || accepts(property, "") || (tickChoices(property) != nil && accepts(property, []any{})) {
			if answer[name], err = checkedField("`"+name+"`", texts, property); err != nil {
				return nil, err
			}
		}
	}
	return answer, nil
}

// checkedField is typedField, which would take broken JSON for text, or for the one item of an array.
func checkedField(what string, texts []string, property object) (any, error) {
	value, text := typedField(texts, property), texts[0]
	if len(texts) > 1 || !needsJSON(property) || !startsAsJSON(text) {
		return value, nil
	}
	_, notJSON := jsonvalue.Parse([]byte(text))
	if notJSON != nil && (strings.HasPrefix(text, `["`) || !accepts(property, value)) {
		return nil, invalid("%s is not JSON: %s", what, form.JSONFault(text, notJSON))
	}
	return value, nil
}

func accepts(source object, value any) bool {
	if source == nil {
		return true
	}
	compiled, err := schema.Compile(source)
	return err == nil && compiled.Validate(value) == nil
}

// typedField makes an array of a field that is repeated, or that the schema wants as one.
func typedField(texts []string, property object) any {
	if tickChoices(property) != nil && texts[0] == "" { // the hidden field before the checkboxes
		texts = texts[1:]
	}
	if len(texts) == 1 {
		if property == nil {
			return texts[0]
		}
		if value := dsl.ParseTyped(texts[0], property); property["type"] != "array" || accepts(property, value) {
			return value
		}
	}
	item, _ := property["items"].(object)
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = typedField([]string{text}, item)
	}
	return items
}

// needsJSON reports whether a value can be written only as JSON.
func needsJSON(property object) bool {
	types, isList := property["type"].([]any)
	if !isList {
		types = []any{property["type"]}
	}
	return !slices.Contains(types, "string") && (slices.Contains(types, "array") || slices.Contains(types, "object"))
}

// tickChoices returns the choices of an array that a form may send as checkboxes, or nil.
func tickChoices(property object) []any {
	item, _ := property["items"].(object)
	choices, _ := item["enum"].([]any)
	if property["type"] != "array" || slices.Contains(choices, "") { // "" is how a form says that nothing is ticked
		return nil
	}
	return choices
}
