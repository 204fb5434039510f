package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/openapi"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// bodyMedia gives the form of the operation's body that an argument sends, or nil.
func (c *call) bodyMedia(argument string) *openapi.Media {
	content := c.operation.Details().Body
	if declared := content.Find(openapi.MediaType(outline(c.sentHeader("Content-Type")))); declared != nil {
		return declared
	}
	if argument == "json" {
		return content.JSON()
	}
	if c.args.Field("files") != nil {
		return content.Find(openapi.Multipart, "*/*")
	}
	return content.Find(openapi.URLEncoded, openapi.Multipart, "*/*")
}

func (c *call) checkRequestBody() {
	details, body := c.operation.Details(), c.body()
	argument := body.Key.Text
	switch media := c.bodyMedia(argument); {
	case body.Value == nil:
		if details.NeedsBody {
			c.report(c.argument("url").Key.Span, "`%s` needs a body", c.operation).help("it takes %s", quoted(details.Body.Types()))
		}
	case details.Body == nil:
		if body.Value.Kind != dsl.MappingValue || len(body.Value.Fields) > 0 {
			c.report(body.Key.Span, "`%s` takes no body", c.operation).help("remove it, or give the values under `query`")
		}
	case argument == "body" || argument == "body_file":
	case media == nil:
		c.report(body.Key.Span, "`%s` does not take what `%s` sends", c.operation, argument).help("it takes %s", quoted(details.Body.Types()))
	case media.Schema.IsAny():
	case argument == "json":
		b := bodyCheck{call: c, tried: map[bodyPart][]*finding{}}
		b.check(body.Key.Span, body.Value, media.Schema, "")
	default:
		form, files := c.args.Field("form"), c.args.Field("files")
		sent := slices.Clone(entries(form))
		for _, file := range entries(files) {
			sent = append(sent, dsl.Field{Key: file.Key, Value: &dsl.Value{Kind: dsl.BrokenValue}})
		}
		complete := (form == nil || form.Kind == dsl.MappingValue) && (files == nil || files.Kind == dsl.MappingValue)
		c.findings = append(c.findings, c.fewestFindings(media.Schema.Alternatives(), func(choice *openapi.Schema) {
			c.checkTextFields(body.Key.Span, sent, complete, choice, "form field")
		})...)
	}
}

// fewestFindings tries each choice, and takes back what it reports. It returns that of the choice that fits best.
func (c *call) fewestFindings(choices []*openapi.Schema, try func(*openapi.Schema)) []*finding {
	var fewest []*finding
	before := len(c.findings)
	for i, choice := range choices {
		try(choice)
		if found := c.findings[before:]; i == 0 || weigh(found) < weigh(fewest) {
			fewest = slices.Clone(found)
		}
		if c.findings = c.findings[:before]; len(fewest) == 0 {
			break
		}
	}
	return fewest
}

// weigh counts a slip for less than another mistake.
func weigh(findings []*finding) (weight int) {
	for _, f := range findings {
		if weight++; f.Fix == nil {
			weight++
		}
	}
	return weight
}

// A bodyCheck holds a JSON template against a schema.
type bodyCheck struct {
	*call
	tried map[bodyPart][]*finding // so that choices inside choices do not multiply
}

type bodyPart struct {
	value *dsl.Value
	want  *openapi.Schema
}

// check takes the span of the value's key, and its path, which is "" for the whole body.
func (b *bodyCheck) check(key dsl.Span, value *dsl.Value, want *openapi.Schema, path string) {
	if want.IsAny() || value.Kind == dsl.BrokenValue {
		return
	}
	part := bodyPart{value, want}
	if found, ok := b.tried[part]; ok {
		b.findings = append(b.findings, found...)
		return
	}
	before := len(b.findings)
	b.checkOnce(key, value, want, path)
	b.tried[part] = slices.Clone(b.findings[before:])
}

func (b *bodyCheck) checkOnce(key dsl.Span, value *dsl.Value, want *openapi.Schema, path string) {
	subject := "the body"
	if path != "" {
		subject = "`" + path + "`"
	}
	if value.Whole {
		// Nil passes, here and below: documents often leave out `nullable`.
		if t := b.typeIn(b.owner, value); t != nil && !t.IsNil() {
			if reason, ok := t.AssignableTo(b.requestType(want)); !ok {
				b.report(value.Span, "this does not fit %s of `%s`: %s", subject, b.operation, reason).help("change the expression, or the schema that gives the value its type")
			}
		}
		return
	}
	kind := "object"
	switch value.Kind {
	case dsl.ListValue:
		kind = "array"
	case dsl.ScalarValue:
		kind = kindOf(value.Scalar)
	}
	all := want.Alternatives()
	choices := slices.DeleteFunc(slices.Clone(all), func(s *openapi.Schema) bool { return !s.Allows(kind) })
	isMember := func(s *openapi.Schema) bool {
		return s.Enum == nil || slices.ContainsFunc(s.Enum, func(member any) bool { return jsonvalue.Equal(member, value.Scalar) })
	}
	switch {
	case kind == "null":
	case len(choices) == 0:
		f := b.report(value.Span, "%s takes %s, and this is %s", subject, describeSchemas(all), describeKind(kind)).help("change the value")
		if help := b.spellingHelp(value, b.requestType(want), b.node); help != "" {
			f.help("%s", help)
		}
	case value.Kind == dsl.ScalarValue:
		if text := jsonvalue.Text(value.Scalar); len(value.Exprs) == 0 && !slices.ContainsFunc(choices, isMember) {
			b.reportValue(value.Span, text, "`"+text+"`", all, subject)
		}
	default:
		found := b.fewestFindings(choices, func(choice *openapi.Schema) {
			for _, item := range value.Items {
				b.check(item.Span, item, choice.Items, path+"[]")
			}
			if value.Kind == dsl.MappingValue {
				b.checkFields(key, value, choice, choices, path)
			}
		})
		b.findings = append(b.findings, found...)
	}
}

// checkFields lets a field pass that another choice has, since a value may fit several.
func (b *bodyCheck) checkFields(key dsl.Span, value *dsl.Value, want *openapi.Schema, choices []*openapi.Schema, path string) {
	owner, prefix := "the body of `"+b.operation.String()+"`", ""
	if path != "" {
		owner, prefix = "`"+path+"`", path+"."
	}
	given := map[string]bool{}
	for _, field := range value.Fields {
		name := field.Key.Text
		given[name] = true
		other := slices.IndexFunc(choices, func(s *openapi.Schema) bool { return s.Field(name) != nil })
		switch f := want.Field(name); {
		case f != nil:
			b.checkDeprecated(field.Key, f)
			b.check(field.Key.Span, field.Value, f.Schema, prefix+name)
		case want.Others != nil:
			b.check(field.Key.Span, field.Value, want.Others, prefix+name)
		case other >= 0:
			b.check(field.Key.Span, field.Value, choices[other].Field(name).Schema, prefix+name)
		default:
			given[b.reportUnknown(field.Key, namesOf(want.Fields), owner, "field")] = true
		}
	}
	b.reportMissing(key, want.Fields, given, owner, "field")
}

func (p *pass) requestType(schema *openapi.Schema) *expression.Type {
	t, known := p.requestTypes[schema]
	if !known {
		t = expression.TypeOf(schema.JSON(false))
		p.requestTypes[schema] = t
	}
	return t
}
