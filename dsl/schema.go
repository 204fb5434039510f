package dsl

import (
	"errors"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/internal/language"
	"github.com/graphc/graphc/schema"
)

// graphc's own keys, which may stand at the top of a schema.
var (
	inputKeys = []string{"default"}
	stateKeys = append(language.StateOnly.Names(), "default")
)

// schema reads an inline JSON Schema or a type's name. The keys in own are
// graphc's, and are left in f's mapping for the caller.
func (p *parser) schema(f Field, own []string) Schema {
	return p.finishSchema(f, &schemaDocument{root: p.writtenSchema(f, own), from: p.source, inline: true})
}

// writtenSchema reads a schema in which names are still references. It is nil if it is wrong.
func (p *parser) writtenSchema(f Field, own []string) map[string]any {
	if _, isBool := f.Value.Scalar.(bool); isBool {
		p.notSchema(f)
		return nil
	}
	walk := schemaWalk{parser: p}
	keywords, _ := walk.schema(f, own).(map[string]any)
	if walk.failed {
		return nil
	}
	return keywords
}

// finishSchema puts in what a schema refers to, and checks the whole.
func (p *parser) finishSchema(f Field, document *schemaDocument) Schema {
	result := Schema{JSON: map[string]any{}, Span: f.Value.Span}
	keywords, files := p.bundle(f, document)
	if keywords == nil {
		return result
	}
	if _, err := schema.Compile(keywords); err != nil {
		fault, _ := errors.AsType[*schema.Error](err)
		help := "a schema is JSON Schema 2020-12, and `$ref` can only point into the same schema; under `schemas` it can name a file"
		if strings.HasSuffix(fault.Message, "'regex'") {
			help = "a pattern has RE2's syntax, without lookahead, lookbehind or backreferences"
		}
		if p.blameSchemaFile(f, files, keywords, fault) {
			return result
		}
		p.misshapen(placeOf(f, fault), "this is not a valid schema: "+err.Error(), help)
		return result
	}
	result.JSON = keywords
	return result
}

// placeOf follows the path of a fault as far as the file has it.
func placeOf(f Field, fault *schema.Error) Span {
	for _, step := range fault.Path {
		if key, ok := step.(string); ok && f.Value.Field(key) != nil {
			f = f.Value.entry(key)
		} else if i, ok := step.(int); ok && i < len(f.Value.Items) {
			f = Field{Value: f.Value.Items[i]}
		}
	}
	if ref := findRef(f.Value, func(ref string) bool { return len(ref) > 1 && strings.Contains(fault.Message, ref) }); len(fault.Path) == 0 && ref != nil {
		return ref.Span
	}
	if f.Value.isCollection() {
		return headOf(f)
	}
	return f.Value.Span
}

// findRef finds the first `$ref` that matches.
func findRef(v *Value, matches func(ref string) bool) *Value {
	for _, field := range v.Fields {
		if target, _ := field.Value.text(); field.Key.Text == "$ref" && matches(target) {
			return field.Value
		}
		if ref := findRef(field.Value, matches); ref != nil {
			return ref
		}
	}
	for _, item := range v.Items {
		if ref := findRef(item, matches); ref != nil {
			return ref
		}
	}
	return nil
}

func (p *parser) notSchema(f Field) {
	help := "write a type (`string`, `number`, `integer`, `boolean`, `array`, `object` or `any`), or a JSON Schema such as `{type: string, default: hello}`"
	if element := elementType(f.Value); element != "" && f.Key.Text == "items" && f.Value.Kind == ListValue {
		help = "write " + quote("items: "+element) + ", without brackets"
	} else if element != "" {
		help = "write " + quote("{type: array, items: "+element+"}")
	}
	p.wrong(f, "a schema", help)
}

// elementType reads other languages' arrays: `[string]`, `string[]`, `list[str]` and `Array<string>`.
func elementType(v *Value) string {
	text, _ := v.text()
	if len(v.Items) == 1 {
		text, _ = v.Items[0].text()
	} else if open := strings.IndexAny(text, "[<"); open < 0 {
		return ""
	} else if text[open:] == "[]" {
		text = text[:open]
	} else {
		text = strings.Trim(text[open:], "[]<>")
	}
	element, _ := guess(language.TypeNames, text)
	if element == "" && isSchemaName(text) {
		return text
	}
	return element
}

// schemaWalk spells out type names at every depth, and catches the slips that
// JSON Schema would ignore or explain badly. The rest is left to schema.Compile.
type schemaWalk struct {
	*parser
	failed bool
}

func (w *schemaWalk) schema(f Field, own []string) any {
	v := f.Value
	switch scalar := v.Scalar.(type) {
	case bool:
		return scalar
	case string:
		if w.namesType(scalar) && elementType(v) == "" {
			return withType(map[string]any{}, w.typeName(Field{Name{"type", f.Key.Span}, v}))
		}
	}
	if v.Kind != MappingValue {
		w.notSchema(f)
		w.failed = true
		return nil
	}
	w.failed = w.failed || v.has(flagPartial)
	keywords := make(map[string]any, len(v.Fields))
	for i := range v.Fields {
		field := &v.Fields[i]
		switch {
		case !w.checkKeyword(v, field, own):
			v.flags |= flagPartial
			w.failed = true
		case slices.Contains(own, field.Key.Text):
		case field.Key.Text == "type":
			withType(keywords, w.types(*field))
		default:
			keywords[field.Key.Text] = w.keyword(*field)
		}
	}
	return keywords
}

// withType adds a type, or a list of them. A named schema among them becomes a reference.
func withType(keywords map[string]any, types any) map[string]any {
	list, _ := types.([]any)
	switch {
	case types == "any":
	case isNamedRef(types):
		keywords[namedKeyword] = types
	case slices.ContainsFunc(list, isNamedRef):
		alternatives := make([]any, len(list))
		for i, one := range list {
			alternatives[i] = withType(map[string]any{}, one)
		}
		keywords["anyOf"] = alternatives
	default:
		keywords["type"] = types
	}
	return keywords
}

// checkKeyword renames a misspelt keyword, and is false for one to leave out.
// A word that is like no keyword is an annotation, as JSON Schema has it.
func (w *schemaWalk) checkKeyword(v *Value, field *Field, own []string) bool {
	key := field.Key
	if !language.Keywords.Has(key.Text) && !strings.HasPrefix(key.Text, "x-") {
		message := "a schema has no keyword " + quote(key.Text)
		text, _ := field.Value.text()
		switch meant, help := guess(language.Keywords, key.Text); {
		case language.TypeNames.Has(text) && (meant != "type" && meant != "items"), meant == "" && field.Value.Field("type") != nil:
			w.misshapen(key.Span, message, "the fields of an object go under `properties`")
			return false
		case help != "":
			w.misshapen(key.Span, message, help)
			return false
		case meant != "":
			w.misshapen(key.Span, message, "did you mean "+quote(meant)+"?").respell(key.Span, meant)
			if v.Field(meant) != nil || isStateOnly(meant, own) {
				return false
			}
			field.Key.Text = meant
		}
	}
	if isStateOnly(key.Text, own) {
		w.misshapen(key.Span, quote(key.Text)+" has no meaning here", "it belongs to a key under `state`, beside that key's `type`")
		return false
	}
	return true
}

func isStateOnly(key string, own []string) bool {
	return language.StateOnly.Has(key) && !slices.Contains(own, key)
}

// kindUnder says whether a keyword holds a schema, a mapping of them or a list of them.
func kindUnder(keyword string) language.Kind {
	if key := language.Keywords.Key(keyword); key != nil && key.Shape != nil {
		return key.Shape.Kind
	}
	return language.Special
}

func (w *schemaWalk) keyword(f Field) any {
	v := f.Value
	switch kindUnder(f.Key.Text) {
	case language.Subschema:
		return w.schema(f, nil)
	case language.Entries:
		if v.Kind != MappingValue {
			w.wrong(f, "a mapping", "write each entry as `name: type`")
			break
		}
		schemas := make(map[string]any, len(v.Fields))
		for _, field := range v.Fields {
			schemas[field.Key.Text] = w.schema(field, nil)
		}
		return schemas
	case language.List:
		items, ok := w.list(f, "[string, number]")
		if !ok {
			break
		}
		schemas := make([]any, len(items))
		for i, entry := range items {
			schemas[i] = w.schema(item(f, entry), nil)
		}
		return schemas
	default:
		if f.Key.Text == "required" && v.Kind != ListValue {
			w.wrong(f, "a list of field names", language.OptionalHelp)
		}
	}
	w.failed = w.failed || usable(v) == nil
	return v.JSON()
}

func (w *schemaWalk) types(f Field) any {
	if f.Value.Kind != ListValue {
		return w.typeName(f)
	}
	names := make([]any, len(f.Value.Items))
	for i, entry := range f.Value.Items {
		names[i] = w.typeName(item(f, entry))
	}
	return names
}

func (w *schemaWalk) typeName(f Field) any {
	if v := f.Value; v.isNull() && !v.has(flagEmpty) {
		w.misshapen(v.Span, "YAML reads `null` as no value, not as the name of a type", "quote it: `\"null\"`").fix(v.Span, `"null"`)
		return "null"
	}
	if element := elementType(f.Value); element != "" {
		w.wrong(f, "the name of a type", "write `type: array`, and beside it "+quote("items: "+element))
		w.failed = true
		return ""
	}
	if text, _ := f.Value.text(); w.meansName(text) {
		return namedRef{text, f.Value.Span}
	}
	name, ok := w.oneOf(f, language.TypeNames)
	w.failed = w.failed || !ok
	return name
}
