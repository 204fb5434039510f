package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Whatever is exported is supported for good, so -update adds lines and takes none away.
func TestTheExportedAPIIsAsListed(t *testing.T) {
	const golden = "testdata/api.txt"
	text, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	listed, exported := slices.Collect(strings.Lines(string(text))), exportedAPI(t)
	for _, line := range listed {
		if !slices.Contains(exported, line) {
			t.Fatalf("programs that use this would break: %s", line)
		}
	}
	if *update {
		if err := os.WriteFile(golden, []byte(strings.Join(exported, "")), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range exported {
		if !slices.Contains(listed, line) {
			t.Errorf("unexport this, or promise it with -update: %s", line)
		}
	}
}

func exportedAPI(t *testing.T) (lines []string) {
	const module = "github.com/graphc/graphc/"
	listing, err := exec.Command("go", "list", "-f", `{{if ne .Name "main"}}{{range .GoFiles}}{{$.ImportPath}} {{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`, "../../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		pkg, path, found := strings.Cut(strings.TrimSpace(line), " ")
		if !found || strings.Contains(pkg, "/internal/") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		ast.FileExports(file)
		for _, entry := range declared(file) {
			lines = append(lines, strings.TrimPrefix(pkg, module)+": "+entry+"\n")
		}
	}
	slices.Sort(lines)
	return lines
}

func declared(file *ast.File) (entries []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil {
				entries = append(entries, node.Name.Name+" "+typeText(node.Type))
			} else if receiver := typeText(node.Recv.List[0].Type); token.IsExported(strings.TrimPrefix(receiver, "*")) {
				entries = append(entries, "("+receiver+")."+node.Name.Name+" "+typeText(node.Type))
			}
		case *ast.TypeSpec:
			entries = append(entries, typeEntries(node)...)
		case *ast.ValueSpec:
			for _, name := range node.Names {
				entries = append(entries, strings.TrimSpace(name.Name+" "+typeText(node.Type)))
			}
		default:
			return true
		}
		return false
	})
	return entries
}

func typeEntries(spec *ast.TypeSpec) []string {
	var kind string
	members := &ast.FieldList{}
	switch shape := spec.Type.(type) {
	case *ast.StructType:
		kind, members = "struct", shape.Fields
	case *ast.InterfaceType:
		kind, members = "interface", shape.Methods
	default:
		kind = typeText(shape)
	}
	entries := []string{spec.Name.Name + " type " + kind}
	for _, member := range members.List {
		rest := typeText(member.Type)
		if member.Tag != nil {
			rest += " " + member.Tag.Value
		}
		if len(member.Names) == 0 {
			entries = append(entries, spec.Name.Name+" embeds "+rest)
		}
		for _, name := range member.Names {
			entries = append(entries, spec.Name.Name+"."+name.Name+" "+rest)
		}
	}
	return entries
}

// typeText leaves out the names of parameters, which are no part of the promise.
func typeText(expression ast.Expr) string {
	if expression == nil {
		return ""
	}
	ast.Inspect(expression, func(node ast.Node) bool {
		if list, ok := node.(*ast.FieldList); ok && list != nil {
			var unnamed []*ast.Field
			for _, field := range list.List {
				unnamed = append(unnamed, slices.Repeat([]*ast.Field{{Type: field.Type}}, max(len(field.Names), 1))...)
			}
			list.List = unnamed
		}
		return true
	})
	return types.ExprString(expression)
}
