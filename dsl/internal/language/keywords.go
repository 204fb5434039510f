package language

// The words of an inline schema.

var (
	valueSchema = defined("schema")
	subschema   = &Shape{Kind: Subschema}
	schemaMap   = &Shape{Kind: Entries, Each: subschema}
	schemaList  = &Shape{Kind: List, Each: subschema, Schema: `"minItems": 1`}
	number      = special(`"type": "number"`)
	array       = special(`"type": "array"`)
)

// TypeNames has the bare words that stand for a schema.
var TypeNames = &Shape{
	Kind: OneOf, Def: "typeName", Schema: `"anyOf": [{"$ref": "#/$defs/schemaName"}]`,
	Words: []string{"string", "number", "integer", "boolean", "array", "object", "null", "any"},
	Synonyms: []Synonym{
		{Words: "str text", Key: "string"}, {Words: "float double decimal", Key: "number"}, {Words: "int long", Key: "integer"},
		{Words: "bool", Key: "boolean"}, {Words: "list", Key: "array"}, {Words: "dict map mapping", Key: "object"}, {Words: "nil none", Key: "null"},
	},
}

// OptionalHelp says how a value is made optional.
const OptionalHelp = "an input is required unless it has a `default`, and an object lists the fields that it needs: `required: [id]`"

// Keywords has the keywords of JSON Schema, and graphc's own for a state key.
// One without a shape is not published, and is left to the schema's compiler.
var Keywords = &Shape{
	Keys: []Key{
		{Name: "type", Doc: "The value's type, or a list of types.", Shape: special(`"anyOf": [{"$ref": "#/$defs/typeName"},
			{"type": "array", "items": {"anyOf": [{"enum": ["string", "number", "integer", "boolean", "array", "object", "null"]}, {"$ref": "#/$defs/schemaName"}]}, "minItems": 1, "uniqueItems": true}]`)},
		{Name: "properties", Shape: schemaMap, Doc: "The schemas of an object's fields."},
		{Name: "required", Shape: special(`"type": "array", "items": {"type": "string"}, "uniqueItems": true`), Doc: "The fields that an object must have."},
		{Name: "items", Shape: subschema, Doc: "The schema of an array's items."},
		{Name: "enum", Shape: array, Doc: "The only values allowed."},
		{Name: "const"},
		{Name: "default", Shape: special(""), Doc: "The value of an input that is not given, or the starting value of a state key."},
		{Name: "description", Shape: text, Doc: "What the value means."},
		{Name: "title", Shape: text}, {Name: "reducer"}, {Name: "keep"},
		{Name: "additionalProperties", Shape: subschema}, {Name: "patternProperties", Shape: schemaMap},
		{Name: "propertyNames", Shape: subschema}, {Name: "unevaluatedProperties", Shape: subschema},
		{Name: "minProperties", Shape: fromZero}, {Name: "maxProperties", Shape: fromZero},
		{Name: "dependentRequired"}, {Name: "dependentSchemas", Shape: schemaMap},
		{Name: "prefixItems", Shape: schemaList}, {Name: "unevaluatedItems", Shape: subschema},
		{Name: "contains", Shape: subschema}, {Name: "minContains", Shape: fromZero}, {Name: "maxContains", Shape: fromZero},
		{Name: "minItems", Shape: fromZero}, {Name: "maxItems", Shape: fromZero}, {Name: "uniqueItems", Shape: boolean},
		{Name: "minLength", Shape: fromZero}, {Name: "maxLength", Shape: fromZero}, {Name: "pattern", Shape: text}, {Name: "format", Shape: text},
		{Name: "minimum", Shape: number}, {Name: "maximum", Shape: number},
		{Name: "exclusiveMinimum", Shape: number}, {Name: "exclusiveMaximum", Shape: number},
		{Name: "multipleOf", Shape: special(`"type": "number", "exclusiveMinimum": 0`)},
		{Name: "allOf", Shape: schemaList}, {Name: "anyOf", Shape: schemaList}, {Name: "oneOf", Shape: schemaList},
		{Name: "not", Shape: subschema}, {Name: "if", Shape: subschema}, {Name: "then", Shape: subschema}, {Name: "else", Shape: subschema},
		{Name: "examples", Shape: array}, {Name: "deprecated", Shape: boolean}, {Name: "readOnly", Shape: boolean}, {Name: "writeOnly", Shape: boolean},
		{Name: "contentEncoding"}, {Name: "contentMediaType"}, {Name: "contentSchema", Shape: subschema},
		{Name: "definitions", Shape: schemaMap}, {Name: "dependencies"},
		{Name: "$ref", Shape: text}, {Name: "$defs", Shape: schemaMap}, {Name: "$id"}, {Name: "$schema"}, {Name: "$anchor"},
		{Name: "$comment", Shape: text}, {Name: "$dynamicRef"}, {Name: "$dynamicAnchor"}, {Name: "$vocabulary"},
	},
	Synonyms: []Synonym{
		{Words: "min", Key: "minimum"}, {Words: "max", Key: "maximum"}, {Words: "fields props", Key: "properties"},
		{Words: "choices options", Key: "enum"}, {Words: "regex", Key: "pattern"}, {Words: "initial init", Key: "default"},
		{Words: "nullable", Help: "add null to the type: `type: [string, \"null\"]`"},
		{Words: "optional", Help: OptionalHelp},
	},
}

// StateOnly has the keys that stand beside a state key's schema, and beside no other.
var StateOnly = &Shape{Keys: []Key{
	{Name: "reducer", Doc: "How a write joins the value. Without one it replaces the value, and parallel writers are an error."},
	{Name: "keep", Shape: fromOne, Doc: "Keep only the last so many items of an `append` key."},
}}

// Reducers has the reducers that go by a name.
var Reducers = &Shape{
	Kind: OneOf, Words: []string{"append", "merge", "sum", "min", "max", "last"},
	Synonyms: []Synonym{
		{Words: "concat extend push addmessages", Key: "append"}, {Words: "update", Key: "merge"}, {Words: "replace overwrite latest", Key: "last"},
	},
}

// CustomReducer is a reducer that is an expression.
var CustomReducer = &Shape{
	Name: "`reducer`", Example: "{expr: current + update}",
	Keys: []Key{{Name: "expr", Shape: expression, Required: true, Doc: "An expression of `current` and `update`."}},
}
