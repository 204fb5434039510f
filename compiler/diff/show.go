package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/internal/check"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// quote puts text from a graph in a message.
func quote(text string) string {
	return "`" + strings.NewReplacer("`", "'", "\n", " ", "\r", " ").Replace(text) + "`"
}

// mostNames is how many names a message lists.
const mostNames = 4

// listed names a few things and counts the rest: "`a`, `b`, `c` and 7 more".
func listed(names []string, conjunction string) string {
	words := each(names[:min(len(names), mostNames)], quote)
	if len(names) > mostNames {
		words[mostNames-1] = fmt.Sprint(len(names)-mostNames+1, " more")
	}
	if len(words) == 1 {
		return words[0]
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}

// lineWidth is the length past which a mapping or a list gets a line for each entry.
const lineWidth = 60

// show writes a value much as a graph would. The key that it stands under tells a credential, which is left out.
func show(key string, value any) string {
	switch v := value.(type) {
	case string:
		return showText(key, v)
	case template:
		return showText(key, string(v))
	case code:
		return check.HideCredentials("", strings.TrimSpace(string(v)))
	case routes:
		return showRoutes(v)
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = show(key, item)
			if flag, ok := v[max(i-1, 0)].(string); ok && i > 0 && strings.HasPrefix(flag, "-") { // as in `--token VALUE`
				items[i] = show(flag, item)
			}
		}
		if line := "[" + strings.Join(items, ", ") + "]"; fitsLine(line) {
			return line
		}
		return strings.Join(each(items, func(item string) string { return "- " + indented(item) }), "\n")
	case fields:
		return showFields(key, v)
	case nil:
		return "null"
	}
	return fmt.Sprint(value)
}

// nameFor gives the name that tells whether a field is a credential. For a default, that is its owner's.
func nameFor(owner, key string) string {
	if key == "default" {
		return owner
	}
	return key
}

func fitsLine(text string) bool { return len(text) <= lineWidth && !strings.Contains(text, "\n") }

func indented(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }

// showText has quotes only where the text would read as something else.
func showText(key, text string) string {
	text = check.HideCredentials(key, text)
	if strings.Contains(strings.TrimSpace(text), "\n") {
		return text
	}
	if _, err := jsonvalue.Parse([]byte(text)); err == nil || text == "" || text != strings.TrimSpace(text) {
		return encode(text)
	}
	return text
}

func showFields(name string, f fields) string {
	keys := sortedKeys(f)
	slices.SortStableFunc(keys, func(a, b string) int { return placeOf(a) - placeOf(b) })
	values := each(keys, func(key string) string { return show(nameFor(name, key), f[key]) })
	entries := make([]string, len(keys))
	for i, key := range keys {
		entries[i] = key + ": " + values[i]
	}
	if line := "{" + strings.Join(entries, ", ") + "}"; fitsLine(line) {
		return line
	}
	for i, key := range keys {
		if _, isMapping := f[key].(fields); strings.Contains(values[i], "\n") || isMapping && !strings.HasPrefix(values[i], "{") {
			entries[i] = key + ":" + indented("\n"+strings.TrimSuffix(values[i], "\n"))
		}
	}
	return strings.Join(entries, "\n")
}

// placeOf puts what a node does first, and its edges last.
func placeOf(key string) int {
	switch key {
	case "type", "http", "exec", "llm", "call", "graph", "interrupt", "wait", "fail", "mcp":
		return -1
	case "next":
		return 1
	case "fallback":
		return 2
	}
	return 0
}

func showRoutes(e routes) string {
	targets := func(r plan.Route) string {
		if len(r.To) == 1 {
			return r.To[0]
		}
		return "[" + strings.Join(r.To, ", ") + "]"
	}
	switch {
	case e.Choose != "":
		return "choose: " + show("", code(e.Choose)) + "\namong: [" + strings.Join(each(e.Routes, targets), ", ") + "]"
	case len(e.Routes) == 1 && e.Routes[0].When == "":
		return targets(e.Routes[0])
	}
	return strings.Join(each(e.Routes, func(r plan.Route) string {
		if r.When == "" {
			return "else: " + targets(r)
		}
		return "when " + show("", code(r.When)) + ": " + targets(r)
	}), "\n")
}
