package dsl

import (
	"reflect"
	"testing"
)

func parseShared(name, text string) *Graph {
	tree, _ := parse(newSharedReader(name), []byte(text), nil)
	return tree
}

func TestEverySpanOfASharedFileNamesIt(t *testing.T) {
	for name, data := range readFiles(t, "*/*.graph.yaml") {
		tree := parseShared(name, data)
		spans := 0
		var visit func(v reflect.Value, path string)
		visit = func(v reflect.Value, path string) {
			switch {
			case v.Type() == reflect.TypeFor[Span]():
				if span := v.Interface().(Span); span != (Span{}) {
					if spans++; span.File != tree.Source {
						t.Errorf("%s: the span of %s has no file", name, path)
					}
				}
			case v.Kind() == reflect.Pointer && !v.IsNil():
				visit(v.Elem(), path)
			case v.Kind() == reflect.Slice:
				for i := range v.Len() {
					visit(v.Index(i), path)
				}
			case v.Kind() == reflect.Struct:
				for field, value := range v.Fields() {
					if field.IsExported() {
						visit(value, path+"."+field.Name)
					}
				}
			}
		}
		if visit(reflect.ValueOf(tree), "Graph"); spans == 0 {
			t.Errorf("%s has no spans", name)
		}
	}
}

func TestASpanIsLocatedInItsOwnFile(t *testing.T) {
	main, _ := Parse("main.yaml", []byte("name: main\nstart: end\nnodes: {}\n"))
	other := parseShared("other.yaml", "start: end\nnodes: {}\nname:  other\n")
	if main.Name.Span != (Span{Start: 6, End: 10}) {
		t.Errorf("a span of the graph's own file is %+v", main.Name.Span)
	}
	if at := main.Source.Locate(other.Name.Span); at.File != "other.yaml" || at.Line != 3 || at.Column != 8 || main.Source.TextAt(other.Name.Span.Sub(1, 4)) != "the" {
		t.Errorf("got %+v", at)
	}
}
