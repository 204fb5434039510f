package expression

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// difference is one intended way in which we differ from expr's own machine. The manual lists them.
type difference struct {
	name, example, here, inExpr string

	// Where we fail and expr does not, ourError matches our message. exprError is for the reverse.
	ourError, exprError *regexp.Regexp
	// Where both give a value, mend changes a node so that expr does as we do.
	// The values must then be equal, so that no other difference hides behind this one.
	mend func(node *ast.Node)
}

var differences = []difference{
	{
		name: "Arguments and operands must be of the right kinds", example: `first(1)`, here: "an error", inExpr: "nil",
		ourError: regexp.MustCompile("`(get|first|last|min|max|sort|sortBy|groupBy|string|contains|startsWith|endsWith|matches)` needs (a|each item)"),
	},
	{
		name: "A predicate needs an array, even of no items", example: `map({}, #)`, here: "an error", inExpr: "`[]`",
		ourError: regexp.MustCompile("`(all|any|one|none|count|filter|find|findLast|findIndex|findLastIndex|map|sum|reduce)` needs an array"),
	},
	{
		name: "The number of arguments is checked", example: `abs(1, 2)`, here: "an error", inExpr: "2",
		ourError: regexp.MustCompile("too (few|many) arguments"),
	},
	{
		name: "Both sides of `and` and `or` must be booleans", example: `true and 0`, here: "an error", inExpr: "0",
		ourError: regexp.MustCompile("`(and|or)` needs a boolean"),
	},
	{
		name: "An index, and each end of a range or slice, must be whole", example: `[1, 2][0.5]`, here: "an error", inExpr: "1",
		ourError: regexp.MustCompile("which cannot be indexed by a number|`(\\.\\.|\\[:\\])` needs an integer, but .* is a number"),
	},
	{
		name: "Nil, an array and an object are no keys", example: `user[nil]`, here: "an error", inExpr: "nil",
		ourError: regexp.MustCompile("is an object, which cannot be indexed by (nil|an array|an object)"),
	},
	{
		name: "A duration times a fraction is a duration", example: `duration("1s") * 0.5`, here: "`\"500ms\"`", inExpr: "500000000",
		mend: func(node *ast.Node) {
			if product, ok := (*node).(*ast.BinaryNode); ok && product.Operator == "*" {
				*node = callOf(func(left, product any) any {
					if number, ok := product.(float64); ok && kindOf(left) == kindDuration {
						return time.Duration(number)
					}
					return product
				}, product.Left, product)
			}
		},
	},
	{
		name: "Every number is finite", example: `1 / 0 > 1`, here: "an error", inExpr: "true",
		ourError: regexp.MustCompile("divides by zero|is not a finite number"),
	},
	{
		name: "Integers do not wrap around", example: `9223372036854775807 + 1`, here: "an error", inExpr: "a negative number",
		ourError: regexp.MustCompile("does not fit in a 64-bit integer"),
	},
	{
		name: "Only `let` stands before `;`", example: `1; 2`, here: "an error", inExpr: "2",
		ourError: regexp.MustCompile("the value before `;` is never used"),
	},
	{
		name: "There are no byte strings", example: `b"a"`, here: "an error", inExpr: "bytes",
		ourError: regexp.MustCompile("there are no byte strings"),
	},
	{
		name: "There is no clock", example: `now()`, here: "an error", inExpr: "the time",
		ourError: regexp.MustCompile("there is no `now\\(\\)`"),
	},
	{
		name: "Only the [listed methods](#dates) exist", example: `timezone("UTC").String()`, here: "an error", inExpr: "`\"UTC\"`",
		ourError: regexp.MustCompile("there is no method `String`"),
	},
	{
		name: "A number or boolean is looked up as its text", example: `1 in user`, here: "false", inExpr: "an error",
		exprError: regexp.MustCompile("MapIndex: value of type .* is not assignable to type string"),
	},
	{
		name: "The [limits](#limits) are wider", example: `len(1..2000000)`, here: "2000000", inExpr: "an error",
		exprError: regexp.MustCompile("memory budget exceeded"),
	},
	{
		name: "After `?.` meets nil, the rest of the chain is skipped", example: `missing?.a[1:]`, here: "nil", inExpr: "an error",
		mend: func(node *ast.Node) {
			if slice, ok := (*node).(*ast.SliceNode); ok {
				if chain, ok := slice.Node.(*ast.ChainNode); ok {
					slice.Node = chain.Node
					*node = &ast.ChainNode{Node: slice}
				}
			}
		},
	},
	{
		name: "A method's arguments are skipped with it", example: `missing?.greet(1 % 0)`, here: "nil", inExpr: "an error",
		mend: func(node *ast.Node) {
			if call, ok := (*node).(*ast.CallNode); ok {
				// No value has such a method, so the call is skipped or fails.
				if method, ok := call.Callee.(*ast.MemberNode); ok && method.Optional && signatures()["."+strings.Trim(method.Property.String(), `"`)] == nil {
					call.Arguments = nil
				}
			}
		},
	},
	{
		name: "A slice's bound that is nil is left out", example: `[1, 2][nil:]`, here: "`[1, 2]`", inExpr: "an error",
		mend: func(node *ast.Node) {
			if slice, ok := (*node).(*ast.SliceNode); ok {
				slice.From, slice.To = orElse(slice.From, 0), orElse(slice.To, math.MaxInt)
			}
		},
	},
	{
		name: "Of a key that stands twice, the later wins", example: `{a: 1, a: 2}.a`, here: "2", inExpr: "1",
		mend: func(node *ast.Node) {
			if object, ok := (*node).(*ast.MapNode); ok {
				slices.Reverse(object.Pairs)
			}
		},
	},
	{
		name: "A whole number is an integer", example: `type(4 / 2)`, here: "`\"int\"`", inExpr: "`\"float\"`",
		mend: replaceFunction("type", func(value any) any {
			if number, ok := value.(float64); ok {
				value = settle(number)
			}
			return builtin.Type(value)
		}),
	},
	{
		name: "`string` writes as a template does", example: `string([1, 2])`, here: "`\"[1,2]\"`", inExpr: "`\"[1 2]\"`",
		mend: replaceFunction("string", func(value any) any { return jsonvalue.Text(asJSON(value)) }),
	},
	{
		name: "`groupBy` and `fromPairs` give plain objects, whose keys are text", example: `keys(groupBy([1], #))`, here: "`[\"1\"]`", inExpr: "`[1]`",
		mend: mendGroups,
	},
	{
		name: "An object's keys are in order", example: `keys({b: 1, a: 2})`, here: "`[\"a\", \"b\"]`", inExpr: "any order",
		mend: func(node *ast.Node) {
			replaceFunction("keys", inKeyOrder(func(key string, _ any) any { return key }))(node)
			replaceFunction("values", inKeyOrder(func(_ string, field any) any { return field }))(node)
			replaceFunction("toPairs", inKeyOrder(func(key string, field any) any { return []any{key, field} }))(node)
		},
	},
	{
		name: "Places in a string count code points", example: `indexOf("éa", "a")`, here: "1", inExpr: "2",
		mend: func(node *ast.Node) {
			if call, ok := (*node).(*ast.BuiltinNode); ok && call.Name == "indexOf" && len(call.Arguments) == 2 {
				*node = callOf(func(text, part any) int {
					if before, _, found := strings.Cut(text.(string), part.(string)); found {
						return len([]rune(before))
					}
					return -1
				}, call.Arguments...)
			}
		},
	},
	{
		name: "An item of a string is a string", example: `"abc"[1]`, here: "`\"b\"`", inExpr: "98",
		mend: func(node *ast.Node) {
			if member, ok := (*node).(*ast.MemberNode); ok && !member.Method {
				*node = callOf(func(item any) any {
					if character, ok := item.(byte); ok {
						return string(rune(character))
					}
					return item
				}, member)
			}
		},
	},
}

func callOf(function any, args ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.ConstantNode{Value: function}, Arguments: args}
}

func replaceFunction(name string, with func(any) any) func(*ast.Node) {
	return func(node *ast.Node) {
		if call, ok := (*node).(*ast.BuiltinNode); ok && call.Name == name {
			*node = callOf(with, call.Arguments...)
		}
	}
}

// mendGroups makes text of the keys of groups, and of a key that is looked up in them.
func mendGroups(node *ast.Node) {
	asKey := func(key *ast.Node, in ast.Node) {
		if call, ok := in.(*ast.CallNode); ok && len(call.Arguments) == 1 && isGroups(call.Arguments[0]) {
			*key = callOf(func(key any) any { return jsonvalue.Text(asJSON(key)) }, *key)
		}
	}
	switch n := (*node).(type) {
	case *ast.MemberNode:
		asKey(&n.Property, n.Node)
	case *ast.BinaryNode:
		if n.Operator == "in" {
			asKey(&n.Left, n.Right)
		}
	case *ast.BuiltinNode:
		if isGroups(n) {
			*node = callOf(asJSON, n)
		} else if n.Name == "get" && len(n.Arguments) == 2 {
			asKey(&n.Arguments[1], n.Arguments[0])
		}
	}
}

func isGroups(node ast.Node) bool {
	call, ok := node.(*ast.BuiltinNode)
	return ok && (call.Name == "groupBy" || call.Name == "fromPairs")
}

func orElse(bound ast.Node, otherwise int) ast.Node {
	if bound == nil {
		return nil
	}
	return &ast.BinaryNode{Operator: "??", Left: bound, Right: &ast.IntegerNode{Value: otherwise}}
}

func inKeyOrder(entry func(key string, field any) any) func(any) any {
	return func(value any) any {
		object, entries := value.(map[string]any), []any{} // expr turns a panic into its error
		for _, key := range slices.Sorted(maps.Keys(object)) {
			entries = append(entries, entry(key, object[key]))
		}
		return entries
	}
}

// asJSON gives one of expr's Go values the form that ours have.
func asJSON(value any) any {
	switch v := value.(type) {
	case float64:
		return settle(v)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case time.Duration, *time.Location:
		return fmt.Sprint(v)
	}
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Slice, reflect.Array:
		array := make([]any, v.Len())
		for i := range array {
			array[i] = asJSON(v.Index(i).Interface())
		}
		return array
	case reflect.Map:
		object := map[string]any{}
		for key, field := range v.Seq2() {
			object[jsonvalue.Text(asJSON(key.Interface()))] = asJSON(field.Interface())
		}
		return object
	}
	return value
}

type visitor func(*ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }

// evalInExpr is expr.Eval, with the mends of some differences.
func evalInExpr(text string, scope mapScope, mended []difference) (any, error) {
	tree, err := parser.Parse(text)
	if err != nil {
		return nil, err
	}
	for _, d := range mended {
		if d.mend != nil {
			ast.Walk(&tree.Node, visitor(d.mend))
		}
	}
	program, err := compiler.Compile(tree, nil)
	if err != nil {
		return nil, err
	}
	value, err := vm.Run(program, map[string]any(scope))
	if err != nil {
		return nil, err
	}
	return jsonvalue.From(asJSON(value))
}

// unexplained says how the two evaluators differ on a text, beyond the allowed differences.
func unexplained(text string, scope mapScope, allowed []difference) string {
	ours, ourErr := evalUnder(LatestSemantics, text, scope)
	theirs, theirErr := evalInExpr(text, scope, allowed)
	if ourErr != nil && theirErr != nil || ourErr == nil && theirErr == nil && jsonvalue.Equal(ours, theirs) {
		return ""
	}
	matches := func(pattern *regexp.Regexp, err error) bool {
		return pattern != nil && err != nil && pattern.MatchString(err.Error())
	}
	if slices.ContainsFunc(allowed, func(d difference) bool { return matches(d.ourError, ourErr) || matches(d.exprError, theirErr) }) {
		return ""
	}
	return fmt.Sprintf("here %.80s (error: %v), in expr %.80s (error: %.80q)", jsonvalue.Text(ours), ourErr, jsonvalue.Text(theirs), fmt.Sprint(theirErr))
}

func TestExprsCorporaDifferOnlyAsIntended(t *testing.T) {
	module, scope := exprModule(t), fromJSON(t, corpusScope).(map[string]any)
	scope["env"] = maps.Clone(scope)
	for _, c := range corpora {
		for _, text := range c.expressions(t, module) {
			text = strings.ReplaceAll(text, "$env", "env") // we have no `$env`, but what is done with it is worth comparing
			if how := unexplained(text, scope, differences); how != "" {
				t.Errorf("%q: %s", text, how)
			}
		}
	}
}

func TestEachDifferenceIsReal(t *testing.T) {
	scope := fromJSON(t, corpusScope).(map[string]any)
	for i, d := range differences {
		if how := unexplained(d.example, scope, differences[i:i+1]); how != "" {
			t.Errorf("%s: it does not explain its example: %s", d.name, how)
		}
		others := slices.Delete(slices.Clone(differences), i, i+1)
		const tries = 200 // expr's order of keys is random
		differs := false
		for try := 0; try < tries && !differs; try++ {
			differs = unexplained(d.example, scope, others) != ""
		}
		if !differs {
			t.Errorf("%s: its example shows no difference", d.name)
		}
	}
}
