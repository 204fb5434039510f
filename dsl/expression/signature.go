package expression

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/graphc/graphc/dsl/diag"
)

// Function describes a function for an editor.
type Function struct {
	Name      string
	Signature string // "trim(text, characters?)": `?` marks what may be left out
	Summary   string
}

// Functions lists the functions that an expression can call, by name.
func Functions() []Function {
	var list []Function
	for _, name := range slices.Sorted(maps.Keys(signatures())) {
		if name[0] != '.' {
			list = append(list, signatures()[name].Function)
		}
	}
	return list
}

// signature is what both the checker and the evaluator hold a call to.
type signature struct {
	Function
	params    []kinds
	required  int
	variadic  bool
	predicate bool  // the second argument is evaluated for each item of the first
	result    *Type // nil when it depends on the arguments
}

func (s *signature) param(i int) kinds { return s.params[min(i, len(s.params)-1)] }

// countFault says what is wrong with passing that many arguments, if anything.
func (s *signature) countFault(count int) string {
	switch {
	case count < s.required:
		return "too few arguments for " + quoteName(s.Signature)
	case count > len(s.params) && !s.variadic:
		return "too many arguments for " + quoteName(s.Signature)
	}
	return ""
}

// signatures holds the functions by name, and the methods by "." and name.
var signatures = sync.OnceValue(func() map[string]*signature {
	const (
		text, integer, number, boolean = kindString, kindInt, kindNumber, kindBool
		array, object, date, duration  = kindArray, kindObject, kindDate, kindDuration
	)
	table := map[string]*signature{}
	add := func(usage, summary string, result *Type, params ...kinds) {
		name, _, _ := strings.Cut(usage, "(")
		table[name] = &signature{
			Function: Function{Name: name, Signature: usage, Summary: summary},
			params:   params, required: len(params) - strings.Count(usage, "?"), result: result,
			variadic: strings.Contains(usage, "..."), predicate: strings.Contains(usage, "predicate"),
		}
	}
	add("all(array, predicate)", "whether it holds for every item", Boolean, array, boolean)
	add("any(array, predicate)", "whether it holds for some item", Boolean, array, boolean)
	add("one(array, predicate)", "whether it holds for exactly one item", Boolean, array, boolean)
	add("none(array, predicate)", "whether it holds for no item", Boolean, array, boolean)
	add("count(array, predicate?)", "how many items it holds for", Integer, array, boolean)
	add("filter(array, predicate)", "the items it holds for", nil, array, boolean)
	add("find(array, predicate)", "the first item it holds for, or nil", nil, array, boolean)
	add("findLast(array, predicate)", "the last item it holds for, or nil", nil, array, boolean)
	add("findIndex(array, predicate)", "the index of the first match, or nil", Nullable(Integer), array, boolean)
	add("findLastIndex(array, predicate)", "the index of the last match, or nil", Nullable(Integer), array, boolean)
	add("map(array, predicate)", "its value for each item", nil, array, kindAny)
	add("sum(array, predicate?)", "the total of the items, or of its values", nil, array, number)
	add("groupBy(array, predicate)", "an object of arrays, keyed by its value as text", nil, array, kindOrdered|boolean)
	add("sortBy(array, predicate, order?)", `the items sorted by its value, "asc" or "desc"`, nil, array, kindOrdered, text)
	add("reduce(array, predicate, initial?)", "folds the items into `#acc`", nil, array, kindAny, kindAny)

	add("len(value)", "the number of items, fields or characters", Integer, text|array|object)
	add("first(array)", "the first item, or nil", nil, array|kindNil)
	add("last(array)", "the last item, or nil", nil, array|kindNil)
	add("get(value, key)", "an item or a field, or nil if there is none", nil, array|object|kindNil, text|integer)
	add("take(array, count)", "the first items", nil, array, integer)
	add("reverse(array)", "the items, last first", nil, array)
	add("sort(array, order?)", `the items sorted, "asc" or "desc"`, nil, array, text)
	add("uniq(array)", "the items without repeats", nil, array)
	add("concat(array...)", "the arrays joined", nil, array)
	add("flatten(array)", "the items of nested arrays, in one", ArrayOf(nil), array)
	add("join(array, separator?)", "the strings joined", String, array, text)
	add("keys(object)", "the keys, sorted", ArrayOf(String), object)
	add("values(object)", "the values, in the order of their keys", nil, object)
	add("toPairs(object)", "[key, value] pairs, sorted by key", ArrayOf(ArrayOf(nil)), object)
	add("fromPairs(array)", "the object of [key, value] pairs", OpenObjectOf(nil, nil), array)
	add("merge(object, object...)", "the objects joined; a later field wins", OpenObjectOf(nil, nil), object, object)

	add("min(value...)", "the least of numbers, dates, timestamps or durations, or of arrays of them", nil, kindOrdered|array)
	add("max(value...)", "the greatest of numbers, dates, timestamps or durations, or of arrays of them", nil, kindOrdered|array)
	add("mean(number...)", "the average of numbers, or of arrays of them", Number, number|array)
	add("median(number...)", "the median of numbers, or of arrays of them", Number, number|array)
	add("abs(number)", "the number without its sign", nil, number)
	add("ceil(number)", "rounds up", Integer, number)
	add("floor(number)", "rounds down", Integer, number)
	add("round(number)", "rounds to the nearest integer", Integer, number)
	add("log2(number)", "the logarithm to base 2", Number, number)
	add("bitand(a, b)", "the bits set in both", Integer, integer, integer)
	add("bitor(a, b)", "the bits set in either", Integer, integer, integer)
	add("bitxor(a, b)", "the bits set in just one", Integer, integer, integer)
	add("bitnand(a, b)", "the bits of a that b lacks", Integer, integer, integer)
	add("bitnot(a)", "the bits inverted", Integer, integer)
	add("bitshl(a, count)", "shifts left", Integer, integer, integer)
	add("bitshr(a, count)", "shifts right, keeping the sign", Integer, integer, integer)
	add("bitushr(a, count)", "shifts right, filling with zeros", Integer, integer, integer)

	add("trim(text, characters?)", "without spaces, or those characters, at its ends", String, text, text)
	add("trimPrefix(text, prefix?)", "without the prefix", String, text, text)
	add("trimSuffix(text, suffix?)", "without the suffix", String, text, text)
	add("upper(text)", "in upper case", String, text)
	add("lower(text)", "in lower case", String, text)
	add("split(text, separator, count?)", "the pieces between separators", ArrayOf(String), text, text, integer)
	add("splitAfter(text, separator, count?)", "the pieces, each with its separator", ArrayOf(String), text, text, integer)
	add("replace(text, old, new, count?)", "with each old replaced by new", String, text, text, text, integer)
	add("repeat(text, count)", "that many times over", String, text, integer)
	add("indexOf(text, part)", "where the part first starts, or -1", Integer, text, text)
	add("lastIndexOf(text, part)", "where the part last starts, or -1", Integer, text, text)
	add("hasPrefix(text, prefix)", "whether it starts so", Boolean, text, text)
	add("hasSuffix(text, suffix)", "whether it ends so", Boolean, text, text)

	add("type(value)", `"nil", "bool", "int", "float", "string", "array" or "map"`, String, kindAny)
	add("int(value)", "a number without its fraction, or the integer in a string", Integer, number|text)
	add("float(value)", "the number in a string", Number, number|text)
	add("string(value)", "the value as it appears inside a template's text", String, kindAny&^kindNil)
	add("toJSON(value)", "the value as indented JSON", String, kindAny)
	add("fromJSON(text)", "the value in JSON text", nil, text)
	add("toBase64(text)", "encodes as Base64", String, text)
	add("fromBase64(text)", "decodes Base64", String, text)
	add("callback(node)", "a secret URL that answers that `interrupt` node", String, text)

	add("date(text, layout?, zone?)", "reads a date, in UTC unless it names an offset or a zone is given", dateType, text, text, text)
	add("fromUnix(seconds)", "the date that many seconds after the start of 1970, in UTC", dateType, number|text)
	add("duration(text)", `reads a duration such as "1h30m"`, durationType, text)
	add("timezone(name)", "a zone such as \"Europe/Zurich\", for a date's `In`", zoneType, text)
	for _, name := range [...]string{"Year", "Month", "Day", "Hour", "Minute", "Second", "Weekday", "YearDay", "Unix", "UnixMilli"} {
		add("."+name+"()", "", Integer, date)
	}
	for _, name := range [...]string{"Before", "After", "Equal"} {
		add("."+name+"(date)", "", Boolean, date, date)
	}
	for _, name := range [...]string{"Add", "Truncate", "Round"} {
		add("."+name+"(duration)", "", dateType, date, duration)
	}
	for _, name := range [...]string{"Hours", "Minutes", "Seconds", "Milliseconds"} {
		add("."+name+"()", "", Number, duration)
	}
	add(".Format(layout)", "", String, date, text)
	add(".Sub(date)", "", durationType, date, date)
	add(".AddDate(years, months, days)", "", dateType, date, integer, integer, integer)
	add(".UTC()", "", dateType, date)
	add(".In(zone)", "", dateType, date, kindZone)
	return table
})

// unknownCall explains a call that has no signature. The suggestion, if there
// is one, can replace the name.
func unknownCall(t *term) (message, help, suggestion string) {
	message = "there is no function " + quoteName(t.name)
	prefix := ""
	if t.form == formMethod {
		message, prefix = "there is no method "+quoteName(t.name), "."
	}
	var names []string
	for name := range signatures() {
		if (name[0] == '.') == (prefix == ".") {
			names = append(names, strings.TrimPrefix(name, "."))
		}
	}
	ours := foreignFunction(t.name)
	switch {
	case t.name == "now":
		return "there is no `now()`: an expression gives the same value every time", "use `run.started_at` or `meta.finished_at`", ""
	case t.name == "includes", t.name == "contains", t.name == "has":
		return message, "write `item in array`, `key in object` or `text contains part`", ""
	case prefix == "" && ours != "":
		return message, fmt.Sprintf("did you mean `%s`?", ours), ours
	case ours != "" || prefix == "." && signatures()[t.name] != nil:
		if ours == "" {
			ours = t.name
		}
		return message, fmt.Sprintf("call a function instead: `%s`", signatures()[ours].Signature), ""
	}
	if near, ok := diag.Suggest(t.name, names); ok {
		return message, fmt.Sprintf("did you mean `%s`?", near), near
	}
	return message, "", ""
}

// foreignFunction gives our name for another language's function, or "".
func foreignFunction(name string) string {
	switch name {
	case "length", "size":
		return "len"
	case "str", "toString":
		return "string"
	case "toUpperCase", "toUpper":
		return "upper"
	case "toLowerCase", "toLower":
		return "lower"
	case "strip":
		return "trim"
	case "startsWith", "startswith":
		return "hasPrefix"
	case "endsWith", "endswith":
		return "hasSuffix"
	case "parseInt":
		return "int"
	case "parseFloat", "number", "Number":
		return "float"
	case "stringify", "dumps", "json":
		return "toJSON"
	case "parse", "loads":
		return "fromJSON"
	case "unix", "fromtimestamp", "fromTimestamp", "from_unixtime", "to_timestamp", "fromEpoch":
		return "fromUnix"
	case "sorted":
		return "sort"
	case "some", "exists":
		return "any"
	case "every":
		return "all"
	case "avg", "average":
		return "mean"
	case "unique", "distinct":
		return "uniq"
	case "push", "append":
		return "concat"
	case "items", "entries":
		return "toPairs"
	}
	return ""
}
