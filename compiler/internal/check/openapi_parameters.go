package check

import (
	"net/url"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/internal/openapi"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// parameters lists those in one part of the request.
func (c *call) parameters(in string) []openapi.Field {
	var found []openapi.Field
	for _, parameter := range slices.Concat(c.operation.Details().Parameters, c.document.Credentials) {
		if parameter.In == in {
			found = append(found, parameter.Field)
		}
	}
	return found
}

func namesOf(fields []openapi.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

// checkParameterPlaces is false if the document has a parameter in no known part of the request.
func (c *call) checkParameterPlaces(written *dsl.Value) bool {
	for _, parameter := range c.operation.Details().Parameters {
		if !slices.Contains([]string{"path", "query", "header", "cookie"}, parameter.In) {
			c.report(written.Span, "the parameters of `%s` are not checked, as the document has `in: %s` for `%s`", c.operation, parameter.In, parameter.Name).
				help("in `%s`, write `path`, `query`, `header` or `cookie`", c.service.OpenAPI.Text)
			return false
		}
	}
	return true
}

func (c *call) checkPathValues(written *dsl.Value) {
	path, _, _ := strings.Cut(c.url, "?")
	path, _, _ = strings.Cut(path, "#")
	segments := strings.FieldsFunc(path, func(char rune) bool { return char == '/' })
	sites := sitesIn(c.actionUse.sites, written)
	for _, parameter := range c.parameters("path") {
		i := len(segments) - c.route.Values[parameter.Name]
		if i < 0 || i == len(segments) {
			continue
		}
		switch text, subject := segments[i], "`"+parameter.Name+"`"; {
		case strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}"): // plain-text speaks of it
		case text == hole && sites != nil:
			s := sites[strings.Count(strings.Join(segments[:i], ""), hole)]
			c.checkTextType(s.Expr.Span, s.Type, parameter.Schema, subject)
		case !strings.Contains(text, hole):
			plain, _ := url.PathUnescape(text)
			at := c.narrow(written.Span, "/"+text)
			if f := c.checkText(at, plain, parameter.Schema, subject); f != nil {
				c.suggestPath(f, written)
			}
		}
	}
}

// sentQuery lists the query's parameters, with those in the URL and its base. It is complete unless some names are computed.
func (c *call) sentQuery() (sent []dsl.Field, complete bool) {
	query := c.args.Field("query")
	sent, complete = slices.Clone(entries(query)), query == nil || query.Kind == dsl.MappingValue
	for _, written := range []*dsl.Value{c.args.Field("url"), c.service.Args.Field("base_url")} {
		address, _, _ := strings.Cut(outline(written), "#")
		_, pairs, _ := strings.Cut(address, "?")
		for pair := range strings.SplitSeq(pairs, "&") {
			raw, text, _ := strings.Cut(pair, "=")
			name, err := url.QueryUnescape(raw)
			if complete = complete && !strings.Contains(raw, hole); name == "" || err != nil || strings.Contains(raw, hole) {
				continue
			}
			at := c.narrow(written.Span, "&"+raw)
			if at == written.Span {
				at = c.narrow(written.Span, "?"+raw)
			}
			value := &dsl.Value{Kind: dsl.BrokenValue}
			if plain, err := url.QueryUnescape(text); err == nil && !strings.Contains(text, hole) {
				value = &dsl.Value{Span: c.narrow(written.Span, pair), Scalar: plain}
			}
			sent = append(sent, dsl.Field{Key: dsl.Name{Text: name, Span: at}, Value: value})
		}
	}
	return sent, complete
}

func (c *call) checkQuery() {
	sent, complete := c.sentQuery()
	at := c.argument("query", "url").Key.Span
	c.checkTextFields(at, sent, complete, &openapi.Schema{Fields: c.parameters("query")}, "query parameter")
}

// checkTextFields is for a query or a form, whose values are all sent as text.
func (c *call) checkTextFields(at dsl.Span, sent []dsl.Field, complete bool, want *openapi.Schema, noun string) {
	known, open := slices.Clone(want.Fields), want.Others != nil
	for i, f := range want.Fields {
		// An object is sent as its fields: `a=1`, or `filter[a]=1`.
		for _, choice := range f.Schema.Alternatives() {
			if slices.Contains(choice.Types, "object") {
				known[i].Required, open = false, open || choice.Others != nil && noun == "query parameter"
				for _, inner := range choice.Fields {
					inner.Required = false
					known = append(known, inner)
				}
			}
		}
	}
	all, given := &openapi.Schema{Fields: known}, map[string]bool{}
	for _, field := range sent {
		name := field.Key.Text
		stem, _, _ := strings.Cut(name, "[")
		switch f := all.Field(name); {
		case f != nil:
			given[name] = true
			c.checkDeprecated(field.Key, f)
			c.checkTextValue(field.Value, f.Schema, "`"+name+"`")
		case all.Field(stem) != nil:
			given[stem] = true
		case !open:
			given[c.reportUnknown(field.Key, namesOf(known), "`"+c.operation.String()+"`", noun)] = true
		}
	}
	if complete {
		c.reportMissing(at, known, given, "`"+c.operation.String()+"`", noun)
	}
}

// checkHeaderParameters lets a header pass that is like none of the document's, since documents list few of those that are read.
func (c *call) checkHeaderParameters() {
	known := c.parameters("header")
	given := map[string]bool{}
	for _, field := range entries(c.args.Field("headers")) {
		if i := slices.IndexFunc(known, func(f openapi.Field) bool { return strings.EqualFold(f.Name, field.Key.Text) }); i >= 0 {
			c.checkDeprecated(field.Key, &known[i])
			if !isStandardHeader(field.Key.Text) {
				c.checkTextValue(field.Value, known[i].Schema, "`"+field.Key.Text+"`")
			}
			continue
		}
		absent := slices.DeleteFunc(namesOf(known), func(name string) bool { return c.sentHeader(name) != nil })
		if _, near := diag.Suggest(field.Key.Text, absent); near {
			given[c.reportUnknown(field.Key, absent, "`"+c.operation.String()+"`", "header")] = true
		}
	}
	for _, headers := range []*dsl.Value{c.args.Field("headers"), c.service.Args.Field("headers")} {
		if headers != nil && headers.Kind != dsl.MappingValue {
			return
		}
	}
	for _, f := range known {
		given[f.Name] = given[f.Name] || isStandardHeader(f.Name) || c.sentHeader(f.Name) != nil
	}
	c.reportMissing(c.argument("headers", "url").Key.Span, known, given, "`"+c.operation.String()+"`", "header")
}

// isStandardHeader is true of those that OpenAPI says to ignore as parameters, and those that every request has.
func isStandardHeader(name string) bool {
	return slices.Contains([]string{"authorization", "accept", "content-type", "content-length", "host", "user-agent"}, strings.ToLower(name))
}

// reportUnknown returns the name that was probably meant, or "".
func (c *call) reportUnknown(key dsl.Name, names []string, owner, noun string) (meant string) {
	meant, _ = diag.Suggest(key.Text, names)
	f := c.report(key.Span, "%s has no %s `%s`", owner, noun, key.Text).help("remove it")
	if len(names) > 0 {
		f.help("it has %s", quoted(names)).suggest(key.Span, key.Text, meant)
	}
	return meant
}

func (c *call) reportMissing(at dsl.Span, fields []openapi.Field, given map[string]bool, owner, noun string) {
	var missing []string
	for _, f := range fields {
		if f.Required && !f.ReadOnly && !given[f.Name] {
			missing = append(missing, f.Name)
		}
	}
	if len(missing) == 1 {
		c.report(at, "%s needs the %s %s", owner, noun, quoted(missing)).help("add it")
	} else if len(missing) > 1 {
		c.report(at, "%s needs the %ss %s", owner, noun, quoted(missing)).help("add them")
	}
}

func (c *call) checkDeprecated(key dsl.Name, f *openapi.Field) {
	if f.Deprecated {
		c.report(key.Span, "`%s` is deprecated", key.Text).help("see what the document says to use in its place")
	}
}

func (c *call) checkTextValue(value *dsl.Value, want *openapi.Schema, subject string) {
	switch {
	case value.Kind == dsl.ListValue:
		for _, item := range value.Items {
			c.checkTextValue(item, want, subject)
		}
	case value.Whole:
		c.checkTextType(value.Span, c.typeIn(c.owner, value), want, subject)
	case value.Scalar != nil && len(value.Exprs) == 0:
		c.checkText(value.Span, jsonvalue.Text(value.Scalar), want, subject)
	}
}

// scalarsOf lists the schemas that one piece of text may fit: an array is sent as its items.
func scalarsOf(want *openapi.Schema) (scalars []*openapi.Schema, isList bool) {
	for _, choice := range want.Alternatives() {
		if choice.Items != nil {
			scalars, isList = append(scalars, choice.Items.Alternatives()...), true
		} else {
			scalars = append(scalars, choice)
		}
	}
	return scalars, isList
}

// checkText holds text against a schema by what it spells, so that "5" is an integer and 5 a string.
func (c *call) checkText(at dsl.Span, text string, want *openapi.Schema, subject string) *finding {
	scalars, isList := scalarsOf(want)
	words := []string{text}
	if isList && !textFits(text, scalars) {
		words = strings.FieldsFunc(text, func(char rune) bool { return strings.ContainsRune(",| \t", char) })
	}
	for _, word := range words {
		if !textFits(word, scalars) {
			return c.reportValue(at, word, "`"+word+"`", scalars, subject)
		}
	}
	return nil
}

func textFits(text string, scalars []*openapi.Schema) bool {
	kind := "string"
	if value, err := jsonvalue.Parse([]byte(strings.ToLower(text))); err == nil {
		kind = kindOf(value)
	}
	if text != "" && strings.Trim(text, "0123456789") == "" {
		kind = "integer"
	}
	return slices.ContainsFunc(scalars, func(s *openapi.Schema) bool {
		if s.Enum != nil {
			return slices.Contains(membersOf(s), text)
		}
		return s.Allows(kind) || s.Allows("string") || s.Allows("array") || s.Allows("object") || s.Allows("boolean") && (text == "0" || text == "1")
	})
}

// checkTextType lets any string pass but one of an enum, since it may spell a number.
func (c *call) checkTextType(at dsl.Span, t *expression.Type, want *openapi.Schema, subject string) {
	scalars, _ := scalarsOf(want)
	if t.Allows("array") {
		t = t.Element()
	}
	fits := t == nil || t.IsNil() || slices.ContainsFunc(scalars, func(s *openapi.Schema) bool {
		return s.Allows("object") || s.Allows("array") || (t.Allows("number") || t.Allows("integer")) && (s.Allows("integer") || s.Allows("string")) ||
			t.Allows("boolean") && (s.Allows("boolean") || s.Allows("string"))
	})
	switch texts := t.Strings(); {
	case fits:
	case !t.Allows("string"):
		c.report(at, "%s takes %s, and this is %s", subject, describeSchemas(scalars), t.Describe()).help("change the expression")
	case len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return textFits(text, scalars) }):
		c.reportValue(at, texts[0], "`"+texts[0]+"`", scalars, subject)
	}
}

// reportValue is for a scalar, which is given as it is written and as a message shows it.
func (c *call) reportValue(at dsl.Span, text, shown string, choices []*openapi.Schema, subject string) *finding {
	meant, _ := diag.Suggest(text, membersOf(choices...))
	return c.report(at, "%s takes %s, and this is %s", subject, describeSchemas(choices), shown).help("change the value").suggest(at, text, meant)
}

func membersOf(choices ...*openapi.Schema) []string {
	var members []string
	for _, s := range choices {
		for _, member := range s.Enum {
			if member != nil {
				members = append(members, jsonvalue.Text(member))
			}
		}
	}
	return members
}

// describeSchemas completes "it takes ...".
func describeSchemas(choices []*openapi.Schema) string {
	var words []string
	if members := membersOf(choices...); len(members) == 1 {
		words = append(words, quoted(members))
	} else if members != nil {
		words = append(words, "one of "+quoted(members))
	}
	for _, s := range choices {
		for _, name := range s.Types {
			if word := describeKind(name); s.Enum == nil && name != "null" && !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	if words == nil {
		return "nil"
	}
	return strings.Join(words, " or ")
}

func describeKind(name string) string {
	return expression.TypeOf(map[string]any{"type": name}).Describe()
}

// kindOf names a value's type as JSON Schema does.
func kindOf(value any) string {
	t := expression.Literal(value)
	for _, name := range [...]string{"string", "boolean", "integer", "number", "array", "object"} {
		if t.Allows(name) {
			return name
		}
	}
	return "null"
}
