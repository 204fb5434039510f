package diagram

// A diagram is pasted into pull requests and wikis. So of a URL it shows only
// the host and the path, and of a command only the program and its script.

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// The size of an address, in characters and lines.
const (
	addressWidth = 25
	addressLines = 3
)

// describeAction gives an action's kind and what it calls.
func describeAction(p *plan.Plan, a *plan.Action) []string {
	var subject any
	switch a.Kind {
	case plan.HTTP:
		request := brief(httpMethod(a.Args)) + " "
		if service := a.Args["service"]; service != nil {
			request += brief(service) + " "
		}
		url, _ := a.Args["url"].(string)
		return wrapAddress(request + address(url))
	case plan.Exec:
		command, _ := a.Args["command"].([]any)
		return wrapAddress("exec " + program(command))
	case plan.Fail:
		return wrap("fail “" + brief(a.Args["message"]) + "”")
	case plan.LLM:
		subject = a.Args["model"]
	case plan.MCP:
		subject = brief(a.Args["server"]) + "." + brief(a.Args["tool"])
	case plan.Call:
		subject = a.Args["func"]
	case plan.Wait:
		subject = a.Args["duration"]
		if _, isDate := expression.ParseMoment(jsonvalue.Text(subject)); isDate {
			subject = "until " + jsonvalue.Text(subject)
		}
	case plan.Interrupt:
		if a.Args["form"] == true {
			subject = "with a form"
		}
	case plan.Subgraph:
		subject = p.Graphs[a.Graph].Name
	}
	if subject == nil {
		return []string{string(a.Kind)}
	}
	return wrap(string(a.Kind) + " " + brief(subject))
}

func httpMethod(args map[string]any) any {
	if method := args["method"]; method != nil {
		return method
	}
	for _, key := range []string{"json", "form", "body", "body_file", "files"} {
		if _, ok := args[key]; ok {
			return "POST"
		}
	}
	return "GET"
}

// address gives the host and path of a URL's template. For example,
// "https://me:pw@crm.example/v1/${{ inputs.id }}?key=1" gives "crm.example/v1/{id}".
func address(template string) string {
	url := withNames(template)
	if scheme, rest, found := strings.Cut(url, "://"); found && !strings.ContainsAny(scheme, "/?#") {
		url = rest
	}
	url = withoutUser(url)
	segments := strings.Split(url[:strings.IndexAny(url+"?", "?#;")], "/")
	for i, segment := range segments {
		if i > 0 && looksLikeKey(segment) {
			segments[i] = "…"
		}
	}
	return strings.Join(segments, "/")
}

// withoutUser drops a URL's user and password. A password that was typed as it is may
// hold `@`, `/` or `?`, so after a colon all goes up to the last `@` that can end one.
func withoutUser(url string) string {
	host := url[:strings.IndexAny(url+"/", "/?#")]
	if !strings.ContainsAny(host, ":@") {
		return url
	}
	for at := strings.LastIndex(url, "@"); at >= 0; at = strings.LastIndex(url[:at], "@") {
		inQuery := strings.Contains(url[:at], "?") && strings.Contains(url[strings.Index(url, "?"):at], "=")
		if !inQuery && !strings.HasSuffix(url[:at], "/") {
			return url[at+1:]
		}
	}
	return url
}

// looksLikeKey finds the keys that webhooks carry in their paths: a long run of
// letters and digits that is no word.
func looksLikeKey(segment string) bool {
	const shortestKey = 16
	return slices.ContainsFunc(strings.FieldsFunc(segment, func(r rune) bool { return r == '{' || r == '}' }), func(run string) bool {
		return len(run) >= shortestKey && (strings.ContainsFunc(run, unicode.IsDigit) || countCapitals(run) > len(run)/4)
	})
}

func countCapitals(text string) (count int) {
	for _, r := range text {
		if unicode.IsUpper(r) {
			count++
		}
	}
	return count
}

// withNames writes `${{ inputs.id }}` as `{id}`. Any other expression may quote a key, and becomes `{…}`.
func withNames(template string) string {
	parts, err := expression.Split(template)
	if err != nil {
		return "…"
	}
	var out strings.Builder
	for _, part := range parts {
		text := template[part.Start:part.End]
		if !part.IsExpr {
			out.WriteString(text)
			continue
		}
		text = strings.TrimSpace(text)
		if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' }) {
			text = "…"
		}
		out.WriteString("{" + text[strings.LastIndex(text, ".")+1:] + "}")
	}
	return out.String()
}

// program gives a command's first word, and the second if that is a script.
func program(command []any) string {
	if len(command) == 0 {
		return ""
	}
	name := withNames(jsonvalue.Text(command[0]))
	if len(command) > 1 {
		script := jsonvalue.Text(command[1])
		isScript := slices.Contains([]string{".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl", ".php", ".R", ".go"}, path.Ext(script))
		if isScript && !strings.ContainsAny(script, " \n:=") {
			name += " " + script
		}
	}
	return name
}

// wrapAddress breaks text into lines in front of its slashes.
func wrapAddress(text string) []string {
	var lines []string
	for i, segment := range strings.Split(strings.TrimSpace(text), "/") {
		last := len(lines) - 1
		switch {
		case i == 0:
			lines = append(lines, clip(segment))
		case len([]rune(lines[last]))+len([]rune(segment)) < addressWidth:
			lines[last] += clip("/" + segment)
		case len(lines) == addressLines:
			lines[last] += "/…"
			return lines
		default:
			lines[last] = strings.TrimSpace(lines[last])
			lines = append(lines, clip("/"+segment))
		}
	}
	return lines
}
