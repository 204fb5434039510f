package diagram

// The DOT library numbers nodes and subgraphs, so one new node would change
// every later line of the text. Here the numbers are exchanged for names.

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// dotNames has the name of each node and subgraph, in the order in which the library was given them.
type dotNames []string

// next notes a name, and gives the key to make it under. The library writes in
// the order of its keys, and Graphviz lays out in the order in which it reads.
func (names *dotNames) next(name string) (key string) {
	*names = append(*names, name)
	return fmt.Sprintf("%08d", len(*names))
}

// dotName writes each odd character of an id as ~ and its number. The name then needs
// no escape between quotes, and comes back unchanged in the titles of an SVG.
func dotName(id string) string {
	var name strings.Builder
	for _, r := range id {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./:", r) {
			name.WriteRune(r)
		} else {
			fmt.Fprintf(&name, "~%x~", r)
		}
	}
	return name.String()
}

// replaceIn names what the library has numbered, and adds opening and closing statements.
// It writes one statement to a line, each of which starts with the numbers.
func (names dotNames) replaceIn(numbered string, opening, closing []string) []byte {
	var out bytes.Buffer
	// named writes the name for a prefix and number at the start of the text, and gives the rest.
	named := func(text, prefix string) string {
		digits, found := strings.CutPrefix(text, prefix)
		rest := strings.TrimLeft(digits, "0123456789")
		number, err := strconv.Atoi(digits[:len(digits)-len(rest)])
		if !found || err != nil {
			return text
		}
		out.WriteString(`"` + names[number-1] + `"`)
		return rest
	}
	for line := range strings.Lines(numbered) {
		statement := strings.TrimLeft(line, "\t")
		if strings.TrimSpace(statement) == "" {
			continue
		}
		if line == "}\n" {
			writeStatements(&out, closing)
		}
		out.WriteString(line[:len(line)-len(statement)])
		if id, isSubgraph := strings.CutPrefix(statement, "subgraph "); isSubgraph {
			out.WriteString("subgraph ")
			statement = named(strings.TrimPrefix(id, "cluster_"), "s")
		}
		statement = named(statement, "n")
		if head, isEdge := strings.CutPrefix(statement, "->"); isEdge {
			out.WriteString(" -> ")
			statement = named(head, "n")
		}
		out.WriteString(statement)
		if strings.HasPrefix(line, "digraph") {
			writeStatements(&out, opening)
		}
	}
	return out.Bytes()
}

func writeStatements(out *bytes.Buffer, statements []string) {
	for _, statement := range statements {
		out.WriteString("\t" + statement + ";\n")
	}
}
