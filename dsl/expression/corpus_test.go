package expression

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// corpusModule keeps its version when expr is upgraded, so that the frozen digests still apply.
const corpusModule = "github.com/expr-lang/expr@v1.18.1"

// corpus is a file of expressions in expr's own module.
type corpus struct {
	file string
	read func(t *testing.T, content string) []string
}

var corpora = []corpus{
	{"docs/language-definition.md", readBlocks},
	{"testdata/examples.md", readBlocks},
	{"expr_test.go", readTestTables},
	{"builtin/builtin_test.go", readTestTables},
	{"testdata/generated.txt", readLines},
	{"test/fuzz/fuzz_corpus.txt", readLines},
}

// corpusScope has the names that the corpora use most, as JSON values. Any other name is nil.
const corpusScope = `{
	"ok": true, "i": 1, "i32": 1, "i64": 1, "f32": 0.5, "f64": 0.5, "str": "str", "array": [1, 2, 3, 4, 5],
	"foo": {"Bar": "foo"}, "list": [{"Bar": "bar"}, {"Bar": "baz"}], "user": {"Name": "Ada Byron", "Age": 36},
	"users": [{"Name": "Ada", "Age": 36}, {"Name": "Alan", "Age": 41}],
	"Bool": true, "Int": 0, "Int32": 0, "Int64": 0, "Uint32": 0, "Float": 0.5, "One": 1, "Two": 2, "String": "string",
	"Foo": {"Value": "foo", "Bar": {"Baz": "baz"}}, "ArrayOfFoo": [{"Value": "a"}, {"Value": "b"}, {"Value": "c"}],
	"ArrayOfInt": [1, 2, 3], "ArrayOfFloat": [1.5, 2.5, 3.5], "ArrayOfString": ["foo", "bar", "baz"], "ArrayOfAny": [1, "2", true],
	"EmptyIntArray": [], "NestedAnyArrays": [[1, 2], [3, 4]]}`

func exprModule(t *testing.T) (dir string) {
	t.Helper()
	var module struct{ Dir string }
	out, err := exec.CommandContext(t.Context(), "go", "mod", "download", "-json", corpusModule).Output()
	if err == nil {
		err = json.Unmarshal(out, &module)
	}
	if err != nil {
		t.Fatalf("cannot find %s: %v\n%s", corpusModule, err, out)
	}
	return module.Dir
}

// expressions are sorted, and each stands once.
func (c corpus) expressions(t *testing.T, module string) []string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(module, c.file))
	if err != nil {
		t.Fatal(err)
	}
	return slices.Compact(slices.Sorted(slices.Values(c.read(t, string(content)))))
}

func readLines(_ *testing.T, content string) []string {
	return strings.Split(strings.TrimSpace(content), "\n")
}

// readBlocks gives each code block of a page, and each of its lines: a block is one example or several.
func readBlocks(t *testing.T, content string) (texts []string) {
	for _, block := range regexp.MustCompile("(?s)```\\w*\n(.*?)```").FindAllStringSubmatch(content, -1) {
		texts = append(append(texts, strings.TrimSpace(block[1])), readLines(t, block[1])...)
	}
	return texts
}

// readTestTables gives the text that starts each row of a Go test's tables.
func readTestTables(t *testing.T, content string) (texts []string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", content, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		row, ok := node.(*ast.CompositeLit)
		if !ok || row.Type != nil || len(row.Elts) == 0 {
			continue
		}
		if first, ok := row.Elts[0].(*ast.BasicLit); ok && first.Kind == token.STRING {
			text, _ := strconv.Unquote(first.Value) // the parser has read it
			texts = append(texts, text)
		}
	}
	return texts
}
