package form

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func TestWhatIsTypedInOneField(t *testing.T) {
	const (
		text, integer, number, anything = `{'type': 'string'}`, `{'type': 'integer'}`, `{'type': 'number'}`, `{'title': 'Any'}`
		freeObject                      = `{'type': 'object'}`
		union                           = `{'oneOf': [{'properties': {'approved': {'type': 'boolean'}}, 'required': ['approved'], 'type': 'object'},
			{'type': 'array', 'items': {'properties': {'name': {'type': 'string'}, 'age': {'minimum': 0}}}}]}`
	)
	for _, c := range []struct{ schema, typed, want string }{
		{text, "4711", "'4711'"},
		{text, "true", "'true'"},
		{text, "“Fine”, she said. It’s True.", "'“Fine”, she said. It’s True.'"},
		{text, "\r\n one\r\n\r\ntwo\r\n", `'\n one\n\ntwo\n'`},
		{text, "4711\r\n", "'4711'"},
		{text, " \r\n", "v: Fill this in."},
		{`{'type': 'string', 'format': 'email'}`, "ann@example.com ", "'ann@example.com'"},
		{`{'type': 'string', 'pattern': '^[a-z]+$'}`, "Ann", "v: Must be in the pattern ^[a-z]+$. Write it with no capitals."},
		{`{'type': 'string', 'pattern': '^[a-z]+$'}`, "ann ", "'ann'"},
		{`{'type': 'string', 'pattern': '^[a-z]+$'}`, "Ann 2", "v: Must be in the pattern ^[a-z]+$."},
		{`{'type': 'string', 'pattern': '^[ -~]+$'}`, "it’s", "v: Must be in the pattern ^[ -~]+$. Write straight quotes, not curly ones."},
		{`{'type': 'string', 'pattern': '^ +a $'}`, "  a ", "'  a '"},
		{`{'type': 'string', 'maxLength': 3}`, "abc ", "'abc'"},
		{`{'type': 'string', 'pattern': '^[a-z\\x27]+$'}`, "O’neil ", `v: Must be in the pattern ^[a-z\x27]+$. Write it with no capitals, and with straight quotes.`},
		{`{'type': 'string', 'format': 'email'}`, "Ann@example.com ", "'Ann@example.com'"},
		{text, "Ab ’1 ", "'Ab ’1 '"},
		{text, "It’s True. \r\na\r\nb ", `'It’s True. \na\nb '`},
		{`{'type': 'string', 'maxLength': 1}`, "ab", "v: Must have at most 1 character."},
		{`{'type': 'string', 'maxLength': 3}`, "a\r\nb", `'a\nb'`},
		{`{'type': 'string', 'not': {'const': 'root'}}`, "root", "v: This value is not allowed."},
		{`{'type': ['string', 'null']}`, "", "null"},
		{`{'type': ['string', 'null']}`, "null", "'null'"},
		{`{'anyOf': [{'type': 'integer', 'maximum': 1000000}, {'type': 'null'}]}`, "1000001", "v: Must be at most 1000000."},
		{`{'$ref': '#/$defs/a~1b', '$defs': {'a/b': {'allOf': [{'type': 'integer'}, {'minimum': 2}]}}}`, "1", "v: Must be at least 2."},

		{integer, "9007199254740993", "9007199254740993"},
		{integer, "-123456789012345678901234567890", "-123456789012345678901234567890"},
		{integer, " 007 ", "7"},
		{integer, "1 000", "1000"},
		{integer, "12\u202f345\u00a0678", "12345678"},
		{integer, "1’000", "1000"},
		{integer, "−5", "-5"},
		{integer, "\u200e– ５", "-5"},
		{integer, "٤٢", "42"},
		{integer, "+5.0", "5"},
		{integer, "1e3", "1000"},
		{integer, "1,5", "v: Must be a whole number."},
		{integer, "9007199254740993.5", "v: Must be a whole number."},
		{integer, "1.000", "v: Write a whole number with no comma or point, such as 1000."},
		{integer, "1 00", "v: Write a whole number in digits, such as 42."},
		{integer, "0x10", "v: Write a whole number in digits, such as 42."},
		{integer, "−1 000 ", "-1000"},
		{number, "12,50 ", "12.5"},
		{number, ",5", "0.5"},
		{number, "1,2500", "1.25"},
		{number, "1.234,5", "v: Write the number with no commas or points between the thousands."},
		{number, "0,125", "0.125"},
		{number, "-.5", "-0.5"},
		{number, "1.250", "1.25"},
		{number, "1 234,567", "1234.567"},
		{number, "1,250", "v: The comma can be read in two ways. Write 1250 if it marks thousands, and 1,2500 if it marks decimals."},
		{number, "1,250.50", "v: Write the number with no commas or points between the thousands."},
		{number, "1e999", "v: This number is too large."},
		{number, "NaN", "v: Write a number in digits, such as 42 or 1.5."},
		{number, "-", "v: Write a number in digits, such as 42 or 1.5."},

		{`{'type': 'boolean'}`, "false", "false"},
		{`{'type': 'boolean'}`, "", "v: Choose one."},
		{`{'enum': [1, '1', '']}`, `"1"`, "'1'"},
		{`{'enum': [1, '1', '']}`, `""`, "''"},
		{`{'enum': ['a', null]}`, "", "null"},
		{`{'enum': ['a']}`, "b", "v: Choose one."},
		{`{'oneOf': [{'const': 1, 'title': 'Low'}, {'const': 2}]}`, "2", "2"},

		{freeObject, `{“ok”: True, „n“: −1,` + "\u00a0" + `”none”: NULL}`, "{'n':-1,'none':null,'ok':true}"},
		{freeObject, `{"Said": "“True”, twice", “b”: “a “word” here”}`, "{'Said':'“True”, twice','b':'a “word” here'}"},
		{freeObject, `{“Name”: „It’s“, “ok”: True, “n”: Null} `, "{'Name':'It’s','n':null,'ok':true}"},
		{freeObject, `{‘a’: 1}`, `v: This is not JSON: invalid character '‘' looking for beginning of object key string, at line 1, column 2. Put each name and text in double quotes, like "this".`},
		{freeObject, `{"a": 1`, "v: This is not JSON: it ends too early, so a quote or a bracket is not closed."},
		{freeObject, `[1]`, "v: Expected an object, but got a list."},
		{anything, "True", "true"},
		{anything, "“Fine”, she said", "'“Fine”, she said'"},
		{`{'type': ['string', 'array']}`, "4711", "'4711'"},
		{`{'type': ['string', 'array']}`, "True", "'True'"},
		{`{'type': ['string', 'integer']}`, "4711", "4711"},
		{union, `{"approved": true, "aproved": false}`, `v: There is no field "aproved". Did you mean "approved"?`},
		{union, `[{"name": "a"}, {"colour": "b"}]`, `v: There is no field "colour". The fields are: age, name.`},
		{union, `[{"age": -1}]`, "v: At `[0].age`: must be at least 0 but found -1."},
	} {
		t.Run(c.typed, func(t *testing.T) { openSchema(t, c.schema).fill("v=" + c.typed).press(send).want(c.want) })
	}
}

func TestWhatASchemaShows(t *testing.T) {
	for _, c := range []struct{ schema, has, lacks string }{
		{`{'type': 'boolean'}`, `type="radio" value="false"`, "checked"},
		{`{'type': 'boolean', 'default': false}`, `checked> No`, "No answer"},
		{`{'properties': {'a': {'type': 'boolean'}}}`, "checked> No answer", "(required)"},
		{`{'enum': [1, 2, 3, 4, 5, 6, 7]}`, "<select", "radio"},
		{`{'oneOf': [{'const': 1, 'title': 'Low'}, {'const': 2}]}`, "> Low<", "JSON"},
		{`{'type': 'string'}`, "<textarea", "autocapitalize"},
		{`{'type': 'string', 'pattern': '\\S'}`, "<textarea", "autocapitalize"},
		{`{'properties': {'order_id': {'type': 'string'}}}`, `autocapitalize="none"`, "JSON"},
		{`{'type': 'string', 'format': 'uri'}`, `inputmode="url" autocapitalize="none"`, "<textarea"},
		{`{'type': 'string', 'format': 'date'}`, `type="date"`, "<textarea"},
		{`{'type': 'string', 'format': 'date', 'default': 'today'}`, `value="today"`, `type="date"`},
		{`{'type': 'integer', 'minimum': 1, 'maximum': 10}`, "A whole number, at least 1, at most 10", `type="number"`},
		{`{'type': 'number', 'exclusiveMinimum': 0}`, `inputmode="decimal"`, "<textarea"},
		{`{'type': 'integer'}`, "(required)", "inputmode"},
		{`{'const': 'v2'}`, ">v2</output>", "(required)"},
		{`{'title': '<b>', 'description': '<b>', 'default': '</textarea><b>', 'type': 'string'}`, "&lt;b&gt;", "<b>"},
		{`{'properties': {'\'><b>': {'enum': ['\'><b>']}}}`, "&lt;b&gt;", "<b>"},
	} {
		if got := openSchema(t, c.schema).html; !strings.Contains(got, c.has) || strings.Contains(got, c.lacks) {
			t.Errorf("%s should have %s and lack %s:\n%s", c.schema, c.has, c.lacks, got)
		}
	}
}

const order = `{'type': 'object', 'required': ['rush', 'lines', 'kind'], 'properties': {
	'kind': {'const': 'order'}, 'rush': {'type': 'boolean'}, 'note': {'type': 'string'}, 'copies': {'type': 'integer', 'minimum': 1},
	'via': {'type': 'array', 'items': {'enum': ['mail', 'chat']}},
	'address': {'type': 'object', 'properties': {'town': {'type': 'string'}, 'zip': {'type': 'string'}}, 'required': ['town']},
	'lines': {'type': 'array', 'minItems': 1, 'maxItems': 3, 'items': {'type': 'object', 'required': ['sku'], 'properties': {
		'sku': {'type': 'string'}, 'count': {'type': 'integer', 'not': {'const': 13}}}}}},
	'if': {'properties': {'rush': {'const': true}}}, 'then': {'required': ['note']}}`

func TestEveryErrorIsAtItsFieldAndNoTextIsLost(t *testing.T) {
	s := openSchema(t, order).fill("v.note=\r\n<kept>", "v.copies=0", "v.address.0.zip=01067", "v.via+=chat").press(send)
	s.want("v.rush: Choose one. group: Must have at least 1 item. v.address.0.town: Fill this in. v.copies: Must be at least 1.")
	if attribute(s.find("autofocus", ""), "name") != "v.rush" || strings.Count(s.html, "autofocus") != 1 {
		t.Errorf("the first error lacks the focus:\n%s", s.html)
	}
	s.fill("v.rush=false", "v.lines.0.sku=4711", "v.address.0.town=Dresden", "v.copies=").press(send)
	s.want(`{'address':{'town':'Dresden','zip':'01067'},'kind':'order','lines':[{'sku':'4711'}],'note':'\n<kept>','rush':false,'via':['chat']}`)
}

func TestRowsAreAddedAndRemoved(t *testing.T) {
	s := openSchema(t, order).fill("v.rush=true", "v.lines.0.sku=a").press("add:v.lines").want("")
	if attribute(s.find("autofocus", ""), "name") != "v.lines.1.sku" {
		t.Errorf("the new row lacks the focus:\n%s", s.html)
	}
	s.press("add:v.lines").fill("v.lines.2.sku=c", "v.lines.2.count=13")
	if s.find("value", "add:v.lines") != nil {
		t.Error("a fourth row is offered")
	}
	s.press(send).want("v.note: The other answers make this one required.")
	// The empty row is left out, so the validator's second item is the third row.
	s.fill("v.note=now").press(send).want("v.lines.2.count: This value is not allowed.")
	s.fill("v.lines.2.count=2").press("remove:v.lines.0").want("").press(send)
	s.want("{'kind':'order','lines':[{'count':2,'sku':'c'}],'note':'now','rush':true}")
}

func TestDefaultsAndEmptyFields(t *testing.T) {
	inputs := []plan.Input{
		{Name: "suffix", Schema: object{"type": "string"}, Default: "!"},
		{Name: "count", Schema: object{"type": "integer"}, Default: 4},
		{Name: "tags", Schema: parse(`{'type': 'array', 'items': {'$ref': '#/$defs/t'}, '$defs': {'t': {'type': 'string'}}}`).(object), Default: parse(`['a', '']`)},
		{Name: "via", Schema: parse(`{'type': 'array', 'items': {'enum': [1, 2]}}`).(object), Default: parse(`[2, 1]`)},
		{Name: "proxy", Schema: parse(`{'type': ['object', 'null'], 'properties': {'port': {'type': 'integer', 'default': 80}}}`).(object)},
	}
	open(t, ForInputs(inputs)).press(send).want("{'count':4,'suffix':'!','tags':['a',''],'via':[2,1]}")
	s := open(t, ForInputs(inputs)).fill("v.suffix=", "v.count=", "v.via=")
	s.press("remove:v.tags.0").press("remove:v.tags.1").press("add:v.proxy").press(send).want("{'proxy':{'port':80},'suffix':'','tags':[],'via':[]}")
	open(t, ForInputs(nil)).press(send).want("{}")
	open(t, ForInputs([]plan.Input{{Name: "x", Required: true}})).press(send).want("v.x: Fill this in.").fill("v.x=[1]").press(send).want("{'x':[1]}")
}

func TestOtherFieldsHaveABoxOnlyWhereTheSchemaSaysSo(t *testing.T) {
	s := openSchema(t, `{'properties': {'a': {'type': 'string'}}, 'additionalProperties': {'type': 'integer'}}`)
	s.fill("v.a=x", `v.*={"a": 1}`).press(send).want("v.*: Write an object here, with only the names that have no field above.")
	s.fill(`v.*={"b": "1"}`).press(send).want("v.*: At `b`: expected a whole number, but got text.")
	s.fill(`v.*={"b": 1}`).press(send).want("{'a':'x','b':1}")
	if strings.Contains(openSchema(t, order).html, "JSON") {
		t.Error("a closed object has a box")
	}
}

func TestQuestionsWithoutASchema(t *testing.T) {
	open(t, ForAnswer(nil)).fill(`v={"a": 1}`).press(send).want(`'{\'a\': 1}'`)
	open(t, ForAnswer(nil)).press(send).want("''")
	open(t, ForApproval()).press(approve).want("{'approved':true}")
	s := open(t, ForApproval()).fill("v.note=Too dear.").press(refuse).want("{'approved':false,'note':'Too dear.'}")
	if must(s.form.Submit([]byte(s.values.Encode() + "&" + actionName + "=" + send))).Done {
		t.Error("an approval was decided without its buttons")
	}
}

func TestAFormWhoseSchemaHasChangedIsShownAgain(t *testing.T) {
	s := openSchema(t, `{'properties': {'kept': {'type': 'string'}, 'gone': {'type': 'string'}}}`).fill("v.kept=a", "v.gone=b")
	s.form = ForAnswer(parse(`{'properties': {'kept': {'type': 'string'}, 'new': {'type': 'integer', 'default': 1}}}`).(object))
	if s.press(send); s.filled.Done || !strings.Contains(s.html, "the fields have changed") {
		t.Errorf("a field was lost in silence:\n%s", s.html)
	}
	s.press(send).want("{'kept':'a','new':1}")
}

func TestIdsAreUniqueAmongForms(t *testing.T) {
	seen := map[string]bool{}
	for range 2 {
		s := openSchema(t, order).press(send)
		for _, n := range s.elements {
			if id := attribute(n, "id"); id != "" && seen[id] {
				t.Errorf("%s is there twice", id)
			}
			seen[attribute(n, "id")] = true
			for _, id := range strings.Fields(attribute(n, "for") + " " + attribute(n, "aria-describedby")) {
				if s.find("id", id) == nil {
					t.Errorf("%s leads nowhere", id)
				}
			}
		}
	}
}

func TestTheHintOfABoxIsAccepted(t *testing.T) {
	for _, source := range []string{
		`{'type': 'object'}`, `{'type': 'array'}`, `{'title': 'Any'}`, `{'type': ['integer', 'boolean'], 'exclusiveMinimum': 5}`,
		`{'type': 'object', 'additionalProperties': {'type': 'integer', 'minimum': 3}}`,
		`{'type': 'array', 'prefixItems': [{'type': 'string', 'minLength': 9}, {'enum': [7]}]}`,
		`{'type': 'object', 'propertyNames': {'pattern': '^x'}, 'minProperties': 1, 'examples': [{'no': 1}, {'x': 1}]}`,
		`{'properties': {'v': {'oneOf': [{'$ref': '#/$defs/cat'}, {'$ref': '#'}]}}, 'additionalProperties': false,
			'$defs': {'cat': {'type': 'object', 'properties': {'is': {'const': 'cat'}, 'tag': {'pattern': '^#'}}, 'required': ['is']}}}`,
	} {
		s := openSchema(t, source)
		_, example, found := strings.Cut(textOf(s.find("class", "form-hint")), "such as ")
		name := attribute(s.find("class", "form-json"), "name")
		if !found || !s.fill(name+"="+example).press(send).filled.Done {
			t.Errorf("%s has the hint %q: %s", source, example, s.outcome())
		}
	}
	if got := openSchema(t, `{'type': 'object', 'propertyNames': {'pattern': '^x'}, 'minProperties': 1}`).html; strings.Contains(got, "such as") {
		t.Errorf("a hint that would be refused is shown:\n%s", got)
	}
}

func TestARecursiveSchemaGrowsAsItIsAsked(t *testing.T) {
	s := openSchema(t, `{'properties': {'name': {'type': 'string'}, 'children': {'type': 'array', 'items': {'$ref': '#'}}}}`)
	s.fill("v.name=a", "v.children.0.name=b").press("add:v.children.0.children").fill("v.children.0.children.0.name=c")
	s.press(send).want("{'children':[{'children':[{'name':'c'}],'name':'b'}],'name':'a'}")
}

func TestHugeSchemasGiveSmallForms(t *testing.T) {
	wide, doubling, options := object{}, object{"d40": object{"type": "string"}}, []any{}
	for i := range 20_000 {
		wide[fmt.Sprint("p", i)] = object{"type": "string"}
		options = append(options, i)
	}
	for i := range 40 {
		next := object{"$ref": fmt.Sprint("#/$defs/d", i+1)}
		doubling[fmt.Sprint("d", i)] = object{"properties": object{"a": next, "b": next, "c": next}, "required": []any{"a", "b", "c"}}
	}
	for name, source := range map[string]object{
		"wide":     {"properties": wide},
		"doubling": {"$ref": "#/$defs/d0", "$defs": doubling},
		"endless":  parse(`{'properties': {'a': {'$ref': '#'}, 'b': {'$ref': '#'}, 'c': {'$ref': '#'}}, 'required': ['a', 'b', 'c']}`).(object),
		"circular": parse(`{'anyOf': [{'$ref': '#'}, {'$ref': '#'}], 'then': {'$ref': '#'}}`).(object),
		"options":  {"enum": options},
		"default":  {"type": "array", "items": object{"type": "integer"}, "default": options},
	} {
		if s := open(t, ForAnswer(source)); len(s.elements) > 20 || !strings.Contains(s.html, "JSON") {
			t.Errorf("%s has %d elements", name, len(s.elements))
		}
	}
}

func TestWhatIsSentIsBounded(t *testing.T) {
	s := openSchema(t, `{'type': 'array', 'items': {'type': 'integer'}}`)
	for i := range formRoom / 2 {
		s.values.Add("v", fmt.Sprint(i))
		s.values.Set(fmt.Sprint("v.", i), "1")
	}
	s.press("add:v").want("group: This form has no room for more.")
	if s.press(send); len(list(s.filled.Value)) != formRoom/2 {
		t.Errorf("a full form cannot be sent: %s", s.outcome())
	}
	many := url.Values{}
	for i := range formRoom + 1 {
		many.Add("v", fmt.Sprint(i))
	}
	for body, want := range map[string]string{many.Encode(): "too many fields", "v.0=%FF": "not UTF-8", "v=%": "not a form"} {
		if _, err := s.form.Submit([]byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s gave %v", body, err)
		}
	}
}

func TestDataIsShownToBeRead(t *testing.T) {
	var p Page
	p.AddData(must(jsonvalue.Parse([]byte(`{"text": "Dear \"Ann\",\r\n\r\nthank <b>\nyou", "notes": ["a", {"n": 1}], "none": [], "ok": true}`))))
	want := `<dl><dt>none</dt><dd><p>None</p></dd><dt>notes</dt><dd><ul><li><p>a</p></li><li><dl><dt>n</dt><dd><p>1</p></dd></dl></li></ul></dd>` +
		"<dt>ok</dt><dd><p>Yes</p></dd><dt>text</dt><dd><p>Dear &#34;Ann&#34;,</p><p>thank &lt;b&gt;\nyou</p></dd></dl>"
	if p.String() != want {
		t.Errorf("got  %s\nwant %s", p.String(), want)
	}
}
