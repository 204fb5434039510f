package form

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/graphc/graphc/schema/jsonvalue"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// parse reads JSON that is written with single quotes.
func parse(text string) any {
	return must(jsonvalue.Parse([]byte(strings.ReplaceAll(text, "'", `"`))))
}

// sheet is a form as a browser has it: only its HTML says what is sent.
type sheet struct {
	*testing.T
	form     *Form
	filled   *Filled
	html     string
	elements []*html.Node
	values   url.Values
}

func open(t *testing.T, f *Form) *sheet {
	s := &sheet{T: t, form: f}
	s.show(f.Blank())
	return s
}

func openSchema(t *testing.T, source string) *sheet {
	return open(t, ForAnswer(parse(source).(object)))
}

func (s *sheet) show(filled *Filled) {
	var p Page
	p.AddForm(filled)
	s.filled, s.html, s.elements, s.values = filled, p.String(), nil, url.Values{}
	for n := range must(html.Parse(strings.NewReader(s.html))).Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		s.elements = append(s.elements, n)
		name, inputType := attribute(n, "name"), attribute(n, "type")
		switch {
		case n.Data == "textarea":
			s.values.Add(name, strings.ReplaceAll(textOf(n), "\n", "\r\n"))
		case n.Data == "select":
			s.values.Set(name, "")
		case n.Data == "option" && has(n, "selected"):
			s.values.Set(attribute(n.Parent, "name"), attribute(n, "value"))
		case n.Data == "input" && (has(n, "checked") || (inputType != "radio" && inputType != "checkbox")):
			s.values.Add(name, strings.NewReplacer("\r", "", "\n", "").Replace(attribute(n, "value")))
		}
	}
}

// fill takes "NAME=TEXT", and replaces what the field has. "NAME+=TEXT" ticks a box.
func (s *sheet) fill(entries ...string) *sheet {
	s.Helper()
	for _, entry := range entries {
		name, text, _ := strings.Cut(entry, "=")
		name, ticks := strings.CutSuffix(name, "+")
		if s.find("name", name) == nil {
			s.Fatalf("there is no field %s in\n%s", name, s.html)
		}
		if !ticks {
			s.values.Del(name)
		}
		s.values.Add(name, text)
	}
	return s
}

func (s *sheet) press(action string) *sheet {
	s.Helper()
	if s.find("value", action) == nil {
		s.Fatalf("there is no button %s in\n%s", action, s.html)
	}
	s.values.Set(actionName, action)
	s.show(must(s.form.Submit([]byte(s.values.Encode()))))
	return s
}

// outcome is the value as JSON with single quotes, or else each error after the name of its field.
func (s *sheet) outcome() string {
	if s.filled.Done {
		return strings.ReplaceAll(string(must(jsonvalue.Encode(s.filled.Value))), `"`, "'")
	}
	var errors []string
	for _, n := range s.elements {
		if attribute(n, "class") != "form-error" {
			continue
		}
		at := slices.IndexFunc(s.elements, func(control *html.Node) bool {
			return has(control, "aria-invalid") && slices.Contains(strings.Fields(attribute(control, "aria-describedby")), attribute(n, "id"))
		})
		name := "group"
		if at >= 0 {
			name = attribute(s.elements[at], "name")
		}
		errors = append(errors, name+": "+textOf(n))
	}
	return strings.Join(errors, " ")
}

func (s *sheet) want(outcome string) *sheet {
	s.Helper()
	if got := s.outcome(); got != outcome {
		s.Errorf("got  %s\nwant %s", got, outcome)
	}
	return s
}

func (s *sheet) find(key, value string) *html.Node {
	for _, n := range s.elements {
		if has(n, key) && attribute(n, key) == value {
			return n
		}
	}
	return nil
}

func has(n *html.Node, key string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func textOf(n *html.Node) (text string) {
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			text += inner.Data
		}
	}
	return text
}
