package diff

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
)

// notCompared has the fields of a plan that mean nothing by themselves, with the reasons.
var notCompared = map[string]string{
	"Plan.Format":    "it follows from the rest",
	"Plan.Dir":       "it is where the file lies",
	"Graph.Levels":   "it follows from the edges and the file order, which the property test covers",
	"Finally.Levels": "likewise",
}

// Each value in a plan that uses everything is changed in turn. For each field of the plan's
// types, and each argument of an action, some such change must be seen.
func TestEveryFieldOfAPlanIsCompared(t *testing.T) {
	text, err := os.ReadFile("testdata/everything.txtar")
	if err != nil {
		t.Fatal(err)
	}
	before, after := planOf(t, string(text)), planOf(t, string(text))
	isSeen := map[string]bool{}
	var visit func(field string, v reflect.Value, set func(reflect.Value))
	visit = func(field string, v reflect.Value, set func(reflect.Value)) {
		switch v.Kind() {
		case reflect.Pointer, reflect.Interface:
			if !v.IsNil() && v.Kind() == reflect.Pointer {
				visit(field, v.Elem(), v.Elem().Set)
			} else if !v.IsNil() {
				visit(field, v.Elem(), set)
			}
		case reflect.Struct:
			own := reflect.New(v.Type()).Elem() // one in a map cannot be changed in place
			own.Set(v)
			for i := range v.NumField() {
				if name := v.Type().Name() + "." + v.Type().Field(i).Name; notCompared[name] == "" {
					visit(name, own.Field(i), func(to reflect.Value) { own.Field(i).Set(to); set(own) })
				}
			}
		case reflect.Slice:
			for i := range v.Len() {
				visit(field, v.Index(i), v.Index(i).Set)
			}
		case reflect.Map:
			for _, key := range v.MapKeys() {
				inner := field
				if field == "Action.Args" && key.String() != "file" {
					inner = "argument " + key.String()
				}
				visit(inner, v.MapIndex(key), func(to reflect.Value) { v.SetMapIndex(key, to) })
			}
		default:
			kept := reflect.ValueOf(v.Interface())
			set(another(t, field, kept))
			c := newComparison(before, after)
			c.findEdits()
			isSeen[field] = isSeen[field] || len(c.changes) > 0
			set(kept)
		}
	}
	visit("", reflect.ValueOf(after), nil)
	if before.Hash() != after.Hash() {
		t.Fatal("the plan was not put back")
	}
	for _, field := range append(plainFields(reflect.TypeFor[plan.Plan]()), sortedKeys(isSeen)...) {
		if !isSeen[field] && field != "Action.Args" {
			t.Errorf("a change to %s is not seen: add it to meaning.go, and use it in testdata/everything.txtar", field)
		}
	}
}

func another(t *testing.T, field string, v reflect.Value) reflect.Value {
	other := reflect.New(v.Type()).Elem()
	switch {
	case field == "Action.Graph" && v.Int() > 0: // the plan has two subgraphs, of which neither runs the other
		other.SetInt(3 - v.Int())
	case v.Kind() == reflect.String:
		other.SetString(fmt.Sprint(v, "x"))
	case v.Kind() == reflect.Bool:
		other.SetBool(!v.Bool())
	case v.CanInt():
		other.SetInt(v.Int() + 1)
	case v.CanFloat():
		other.SetFloat(v.Float() + 1)
	default:
		t.Fatalf("%s has a %s, which this test cannot change", field, v.Type())
	}
	return other
}

// plainFields lists the fields that hold no struct, in a type and in all the types that it holds.
func plainFields(of reflect.Type) (names []string) {
	for field := range of.Fields() {
		name, inner := of.Name()+"."+field.Name, field.Type
		for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, inner.Kind()) {
			inner = inner.Elem()
		}
		switch {
		case notCompared[name] != "":
		case inner.Kind() == reflect.Struct:
			names = append(names, plainFields(inner)...)
		default:
			names = append(names, name)
		}
	}
	return names
}
