package language

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Schema returns the table as a JSON Schema. A test keeps it in
// schema/graph.schema.json, so that no command has to build it.
func Schema() []byte {
	w := writer{defs: parse(baseDefs)}
	w.defineEdges()
	w.defineSchemas()
	for _, s := range []*Shape{Rule, RulesFile, RuleNode} {
		w.shape(s, false)
	}
	root := w.shape(Graph, false)
	root["$schema"], root["title"], root["$defs"] = "https://json-schema.org/draft/2020-12/schema", "graphc graph", w.defs
	root["description"] = "A pipeline for graphc. This schema checks its shape; `graphc validate` checks the rest."
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(root); err != nil {
		panic(err) // it holds only JSON values
	}
	return out.Bytes()
}

type object = map[string]any

// parse reads the inside of a JSON object from this package's own source.
func parse(inside string) object {
	var parsed object
	if err := json.Unmarshal([]byte("{"+inside+"}"), &parsed); err != nil {
		panic(err.Error() + " in " + inside)
	}
	return parsed
}

func ref(name string) object         { return object{"$ref": "#/$defs/" + name} }
func anyOf(forms ...any) object      { return object{"anyOf": forms} }
func requires(keys ...string) object { return object{"required": keys} }

const (
	templated = `"type": "string", "pattern": "\\$\\{\\{"`
	anyURL    = `"type": "string", "pattern": ":|\\$\\{\\{"`
)

const baseDefs = `
"name": {"type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_]*$"},
"tag": {"type": "string", "pattern": "^[A-Za-z_][-A-Za-z0-9_]*$"},
"schemaName": {"description": "An entry of schemas, or a component of a service.", "type": "string", "pattern": "^([A-Z][A-Za-z0-9_]*|[A-Za-z_][A-Za-z0-9_]*\\.[-.A-Za-z0-9_]+)$"},
"fixedKey": {"not": {` + templated + `}},
"fixedText": {"type": "string", "minLength": 1, "not": {` + templated + `}},
"computed": {"description": "One ` + "`${{ }}`" + ` and nothing else, which keeps the type of its value.", "type": "string", "pattern": "^\\$\\{\\{[\\s\\S]*\\}\\}$"},
"template": {"description": "Any value. Its strings may hold ` + "`${{ expression }}`" + `.",
	"propertyNames": {"$ref": "#/$defs/fixedKey"}, "additionalProperties": {"$ref": "#/$defs/template"}, "items": {"$ref": "#/$defs/template"}},
"scalar": {"type": ["string", "number", "boolean", "null"]},
"expression": {"type": ["string", "boolean", "number"]},
"duration": {"anyOf": [{"const": 0}, {"type": "string", "pattern": "^(0|(([0-9]+\\.?[0-9]*|\\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$"}], "examples": ["500ms", "30s", "1h30m"]},
"url": {"type": "string", "pattern": "^([Hh][Tt][Tt][Pp][Ss]?://|([Hh]([Tt]([Tt]([Pp][Ss]?(:/?)?)?)?)?)?\\$\\{\\{)"},
"status": {"type": "integer", "minimum": 100, "maximum": 599},
"model": {"anyOf": [{"type": "string", "pattern": "^[^/]+/."}, {` + templated + `}]}`

// leaves has the schemas of the kinds that take nothing from their shape.
var leaves = map[Kind]string{
	Template: `"$ref": "#/$defs/template"`, Word: `"$ref": "#/$defs/fixedText"`, Scalar: `"$ref": "#/$defs/scalar"`,
	Duration: `"$ref": "#/$defs/duration"`, Status: `"$ref": "#/$defs/status"`, URL: `"$ref": "#/$defs/url"`,
	Model: `"$ref": "#/$defs/model"`, Expression: `"$ref": "#/$defs/expression"`, Subschema: `"$ref": "#/$defs/subschema"`,
	Text: `"type": "string"`, String: `"type": "string"`, Boolean: `"type": "boolean"`, True: `"const": true`,
	Address: `"type": "string"`, ExitCode: `"type": "integer", "minimum": 1, "maximum": 255`,
	Rate:      `"type": "string", "pattern": "^[1-9][0-9]{0,8}/[smh]$"`,
	Moment:    `"anyOf": [{"$ref": "#/$defs/duration"}, {"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}"}]`,
	Words:     `"type": "array", "items": {"$ref": "#/$defs/fixedText"}, "uniqueItems": true`,
	Parameter: `"anyOf": [{"$ref": "#/$defs/scalar"}, {"type": "array", "items": {"$ref": "#/$defs/scalar"}}]`,
	Path:      `"$ref": "#/$defs/fixedText", "pattern": "^[^/:][^:]*$"`,
	Command:   `"type": "array", "items": {"type": ["string", "number", "boolean"]}, "minItems": 1`,
	Headers: `"type": "object", "propertyNames": {"pattern": "^[-A-Za-z0-9_!#$%&'*+.^` + "`" + `|~]+$"},
		"additionalProperties": {"$ref": "#/$defs/scalar"}`,
}

type writer struct {
	defs        object
	inArguments bool // of an action, a provider or a service
}

// shape publishes a shape. Computed says that it is an argument, or a part of
// one, for which an expression may stand.
func (w *writer) shape(s *Shape, computed bool) object {
	schema := w.plain(s, computed)
	if s.Def != "" {
		w.defs[s.Def], schema = schema, ref(s.Def)
	}
	if !computed {
		return schema
	}
	switch s.Kind {
	case Method, Moment, Rate:
		return anyOf(schema, parse(templated))
	case Entries, List, Boolean, Count, Headers, Command, Params, Message, OneOf:
		return anyOf(schema, ref("computed"))
	}
	return schema
}

func (w *writer) plain(s *Shape, computed bool) object {
	schema := parse(leaves[s.Kind])
	switch s.Kind {
	case Mapping:
		schema = w.mapping(s)
	case Entries:
		schema = object{"type": objectType(s), "additionalProperties": w.shape(s.Each, false)}
		if s.Each.Kind != Subschema {
			schema["propertyNames"] = ref("fixedKey")
		}
	case Special:
		if s.Each != nil {
			schema = object{"type": objectType(s), "additionalProperties": w.shape(s.Each, false)}
		}
	case List:
		schema = object{"type": "array", "items": w.shape(s.Each, computed)}
	case OneOf:
		if more, ok := parse(s.Schema)["anyOf"].([]any); ok {
			return anyOf(append([]any{object{"enum": s.Words}}, more...)...)
		}
		schema["enum"] = s.Words
	case Count:
		schema = object{"type": "integer", "minimum": s.Least}
	case Method:
		const everyday = 7 // the parser takes any case, and these are often typed in lower case
		schema["enum"] = slices.Concat(s.Words, strings.Fields(strings.ToLower(strings.Join(s.Words[:everyday], " "))))
	case Params:
		schema = w.plain(templates, false)
		schema["propertyNames"] = object{"$ref": "#/$defs/fixedKey", "not": object{"enum": s.Words}}
	case Message:
		role := anyOf(w.plain(Roles, false), parse(templated))
		role["description"] = "Who speaks."
		schema = w.plain(templates, false)
		schema["required"], schema["properties"] = []string{"role"}, object{"role": role}
		schema = anyOf(schema, object{"type": "array", "items": anyOf(schema, ref("computed"))})
	case Attachment:
		schema = anyOf(parse(`"description": "A URL.", `+anyURL), w.plain(AttachmentFields, false))
	}
	maps.Copy(schema, parse(s.Schema))
	if s.Switch {
		return anyOf(object{"type": "boolean"}, schema)
	}
	return schema
}

func objectType(s *Shape) any {
	if s.MayBeEmpty {
		return []string{"object", "null"}
	}
	return "object"
}

// properties publishes the keys that have a shape.
func (w *writer) properties(s *Shape) object {
	defer func(outer bool) { w.inArguments = outer }(w.inArguments)
	w.inArguments = w.inArguments && s != ModelSettings || s == Provider || s == Service || slices.ContainsFunc(Actions, func(a *Action) bool { return a.Args == s })
	properties := object{}
	for _, key := range s.Keys {
		if key.Shape == nil {
			continue
		}
		isAction := (s == Node || s == Tool) && ActionNamed(key.Name) != nil
		schema := w.shape(key.Shape, w.inArguments && key.Timing == Computed || isAction)
		if key.Doc != "" {
			schema["description"] = key.Doc
		}
		properties[key.Name] = schema
	}
	return properties
}

func (w *writer) mapping(s *Shape) object {
	schema := object{"type": objectType(s), "properties": w.properties(s), "additionalProperties": false}
	var required []string
	needs, rules := object{}, rules{}
	for _, key := range s.Keys {
		if key.Required {
			required = append(required, key.Name)
		}
		if key.Needs != "" {
			needs[key.Name] = []string{key.Needs}
		}
	}
	for _, choice := range s.Choices {
		for i, name := range choice.Keys {
			for _, key := range s.Keys {
				if key.With != name && slices.Contains(choice.Keys, key.With) {
					rules.forbid(name, key.Name)
				}
			}
			if !choice.Required {
				rules.forbid(name, choice.Keys[i+1:]...)
			}
		}
		if choice.Several {
			schema["anyOf"] = eachRequired(choice.Keys)
		} else if choice.Required {
			schema["oneOf"] = eachRequired(choice.Keys)
		}
	}
	if s == Node || s == Tool {
		rules.addActions(s)
	}
	if required != nil {
		schema["required"] = required
	}
	if len(needs) > 0 {
		schema["dependentRequired"] = needs
	}
	if len(rules) > 0 {
		schema["dependentSchemas"] = rules
	}
	return schema
}

func eachRequired(keys []string) []any {
	var forms []any
	for _, key := range keys {
		forms = append(forms, requires(key))
	}
	return forms
}

// rules has, for a key, what must hold of a mapping that has it.
type rules map[string]object

func (r rules) constrain(key, other string, schema any) {
	if r[key] == nil {
		r[key] = object{"properties": object{}}
	}
	r[key]["properties"].(object)[other] = schema
}

func (r rules) forbid(key string, others ...string) {
	for _, other := range others {
		r.constrain(key, other, false)
	}
}

// addActions adds what each action asks of the node or tool that has it.
func (r rules) addActions(owner *Shape) {
	for _, action := range Actions {
		if !owner.Has(action.Name) {
			continue
		}
		for _, key := range owner.Keys {
			if action.Refusal(key.Name) != "" {
				r.forbid(action.Name, key.Name)
			}
		}
		if action.Is(AlwaysFails) {
			idle := rules{}
			idle.forbid(action.Name, AfterSuccess...)
			r.constrain(action.Name, "fallback", object{"not": ref("deadLetters")})
			r[action.Name]["anyOf"] = []any{requires("if"), requires("foreach"), idle[action.Name]}
		}
	}
	if owner == Node {
		r["returns"] = object{"anyOf": eachRequired(actionNames(OnNode))}
	}
}

// with is a copy of a mapping that has only some of its keys, all required,
// and a shape for those that have none.
func (s *Shape) with(open *Shape, names ...string) *Shape {
	part := &Shape{}
	for _, name := range names {
		key := *s.Key(name)
		key.Required = true
		if key.Shape == nil {
			key.Shape = open
		}
		part.Keys = append(part.Keys, key)
	}
	return part
}

const edgeDefs = `
"target": {"description": "A node, or ` + "`end`" + ` to end this branch.", "$ref": "#/$defs/name", "not": {"enum": ["fail", "dead_letter"]}},
"targets": {"anyOf": [{"$ref": "#/$defs/target"}, {"type": "array", "items": {"$ref": "#/$defs/target"}, "minItems": 1, "uniqueItems": true}]},
"fallbackTargets": {"anyOf": [{"$ref": "#/$defs/targets"},
	{"description": "` + "`dead_letter` records the gap and follows `next`. `fail` fails the run." + `", "enum": ["dead_letter", "fail"]},
	{"enum": [["dead_letter"], ["fail"]]}]},
"deadLetters": {"anyOf": [{"const": "dead_letter"}, {"type": "array", "contains": {"$ref": "#/$defs/deadLetters"}},
	{"type": "object", "not": {"properties": {"to": {"not": {"$ref": "#/$defs/deadLetters"}},
		"else": {"not": {"$ref": "#/$defs/deadLetters"}}, "among": {"not": {"$ref": "#/$defs/deadLetters"}}}}}]}`

func (w *writer) defineEdges() {
	maps.Copy(w.defs, parse(edgeDefs))
	edge := func(targets, choice string) object {
		routes := parse(`"type": "array", "contains": {"type": "object", "required": ["else"]}, "maxContains": 1`)
		routes["items"] = anyOf(w.mapping(Route.with(defined(targets), "when", "to")), w.mapping(Route.with(defined(targets), "else")))
		among := &Shape{Kind: List, Each: defined(choice), Schema: `"minItems": 1, "uniqueItems": true`}
		return anyOf(ref(targets), routes, w.mapping(Choose.with(among, "choose", "among")))
	}
	w.defs["edge"], w.defs["fallback"] = edge("targets", "target"), edge("fallbackTargets", "name")
}

func (w *writer) defineSchemas() {
	typeName := w.shape(TypeNames, false)
	w.defs["keywords"] = object{"type": "object", "properties": w.properties(Keywords)}
	plain, stateKey := ref("keywords"), ref("keywords")
	forbidden, own := object{}, w.properties(StateOnly)
	for _, name := range StateOnly.Names() {
		forbidden[name] = false
	}
	reducer := anyOf(w.plain(Reducers, false), w.mapping(CustomReducer))
	reducer["description"], own["reducer"] = StateOnly.Key("reducer").Doc, reducer
	plain["properties"], stateKey["properties"] = forbidden, own
	stateKey["dependentSchemas"] = parse(`"keep": {"required": ["reducer"], "properties": {"reducer": {"const": "append"}}}`)
	w.defs["schema"] = object{"description": "A type's name, or JSON Schema 2020-12.", "anyOf": []any{typeName, plain}}
	w.defs["subschema"] = anyOf(object{"type": "boolean"}, ref("schema"))
	w.defs["stateKey"] = anyOf(typeName, stateKey)
}
