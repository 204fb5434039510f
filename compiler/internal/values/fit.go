package values

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// A misfit is a way in which a part of a value breaks a shape.
type misfit struct {
	when  formula
	place string // such as ".rows[].id", or "" for the whole
	// items has, for each "[]" in the place, the index of that item, or -1.
	items []int
	what  string // completes "it may ..."
	help  string
	// absence is set if that part is nil or missing.
	absence *absence
}

var kindWords = [...]string{
	kindUnknown: "anything", kindNil: "nil", kindBoolean: "a boolean", kindNumber: "a number",
	kindString: "a string", kindArray: "an array", kindObject: "an object", kindTime: "a date or a duration",
}

const maxFitDepth = 8

func sortedNames[T any](entries map[string]T) []string { return slices.Sorted(maps.Keys(entries)) }

func (w *world) misfits(v value, want shape, depth int) []misfit {
	if want == nil || depth > maxFitDepth {
		return nil
	}
	var found []misfit
	for _, c := range v {
		for _, m := range w.symbolMisfits(c.symbol, want, depth) {
			if m.when = w.and(m.when, c.when); m.when != never {
				found = append(found, m)
			}
		}
	}
	return found
}

func (w *world) anyMisfit(found []misfit) formula {
	runs := never
	for _, m := range found {
		runs = w.or(runs, m.when)
	}
	return runs
}

func (w *world) symbolMisfits(s *symbol, want shape, depth int) []misfit {
	forms := want.ofKind(s.kind)
	switch {
	case s.kind == kindUnknown, s.kind == kindTime && want.ofKind(kindString) != nil:
		return nil
	case s.kind == kindNil && forms == nil:
		return []misfit{{when: always, what: "be nil", absence: s.absence}}
	case forms == nil:
		return []misfit{{when: always, what: "be " + kindWords[s.kind] + ", not " + want.describe()}}
	}
	// It must break every alternative. The first says how.
	var found []misfit
	for i, f := range forms {
		broken := w.formMisfits(s, f, depth)
		if i == 0 {
			found = broken
			continue
		}
		also := w.anyMisfit(broken)
		for j := range found {
			found[j].when = w.and(found[j].when, also)
		}
	}
	return found
}

func (w *world) formMisfits(s *symbol, f *form, depth int) (found []misfit) {
	pair := [2]*form{s.form, f}
	if s.form == f || w.fitting[pair] {
		return nil
	}
	switch {
	case f.listed:
		found = w.enumMisfits(s, f)
	case s.kind == kindNumber:
		found = w.numberMisfits(s, f)
	case s.kind == kindArray:
		found = w.arrayMisfits(s, f, depth)
	case s.kind == kindObject:
		found = w.objectMisfits(s, f, depth)
	}
	if s.form != nil && len(found) == 0 { // large schemas are compared once
		w.fitting[pair] = true
	}
	return found
}

func (w *world) enumMisfits(s *symbol, f *form) []misfit {
	w.spend(len(f.members) / 16)
	outside := func(member any) []misfit {
		return []misfit{{when: always, what: "be " + show(member) + ", which is not " + oneOfText(f.members)}}
	}
	switch {
	case s.fixed && !slices.Contains(f.members, s.constant):
		return outside(s.constant)
	case s.fixed, s.estimated, len(f.members) >= maxChoices && s.kind != kindString:
		return nil
	case s.kind == kindString && s.text.members != nil:
		for _, member := range s.text.members {
			if w.spend(len(f.members) / 16); !slices.Contains(f.members, any(member)) {
				found := outside(member)
				found[0].when, _ = w.same(s, w.fixed(member))
				return found
			}
		}
		return nil
	case s.kind == kindString && (s.text.vouched || len(f.members) >= maxChoices):
		return nil
	}
	other := always
	for _, member := range f.members {
		same, _ := w.same(s, w.fixed(member))
		other = w.minus(other, same)
	}
	noun := strings.TrimPrefix(kindWords[s.kind], "a ")
	return []misfit{{
		when: other, what: "be any " + noun + ", and not only " + oneOfText(f.members),
		help: "give it an `enum` where it comes from, or test it first with `in`",
	}}
}

func (w *world) numberMisfits(s *symbol, f *form) (found []misfit) {
	if f.integer && w.isWhole(s) != always {
		what := "have a fraction"
		if s.fixed {
			what = "be " + show(s.constant) + ", which has a fraction"
		}
		found = append(found, misfit{when: w.not(w.isWhole(s)), what: what, help: "round it with `int()`, `round()` or `ceil()`, or allow a `number` there"})
	}
	// A number with no bound of its own is left to the run, which is what the schema's bound is for.
	low, high := w.bounds(s)
	least, most := f.bounds()
	if high < least || low < least && !math.IsInf(low, 0) && !s.estimated {
		found = append(found, misfit{when: w.not(w.reaches(s, least, false)), what: "be " + showNumber(low, high) + ", which is below the minimum"})
	}
	if low > most || high > most && !math.IsInf(high, 0) && !s.estimated {
		found = append(found, misfit{when: w.reaches(s, most, true), what: "be " + showNumber(high, low) + ", which is above the maximum"})
	}
	return found
}

func (w *world) arrayMisfits(s *symbol, f *form, depth int) (found []misfit) {
	if f.limit("minItems", 0) > 0 {
		for _, p := range s.parts {
			if p.many != nil && p.many.filtered {
				found = append(found, misfit{when: w.not(w.nonEmpty(s.parts)), what: "be empty, which `minItems` forbids"})
				break
			}
		}
	}
	if f.items() == nil {
		return found
	}
	counted := !slices.ContainsFunc(s.parts, func(p part) bool { return p.many != nil })
	for i, p := range s.parts {
		if !counted {
			i = -1
		}
		for _, m := range w.misfits(w.itemIn(p, tagOf("fit", s.id)), f.items(), depth+1) {
			m.when, m.place, m.items = w.and(m.when, w.filled(p)), "[]"+m.place, append([]int{i}, m.items...)
			found = append(found, m)
		}
	}
	return found
}

func (w *world) objectMisfits(s *symbol, f *form, depth int) (found []misfit) {
	names := sortedNames(f.properties())
	required, _ := f.keywords["required"].([]any)
	for _, name := range required {
		if name, ok := name.(string); ok && f.properties()[name] == nil {
			names = append(names, name)
		}
	}
	if f.others() != nil || f.isClosed() {
		if names = append(names, sortedNames(s.object.fields)...); s.form != nil {
			names = append(names, sortedNames(s.form.properties())...)
		}
		names = slices.Compact(slices.Sorted(slices.Values(names)))
	}
	for _, name := range names {
		key := w.fixed(name)
		field, has := s.object.field(key), s.object.has(key)
		if _, declared := f.properties()[name]; f.isClosed() && !declared {
			found = append(found, misfit{
				when: has, what: "have the field " + quote(name) + ", which `additionalProperties: false` forbids",
				help: "declare that field there too, or write out an object with just the fields that are wanted",
			})
		}
		if f.requires(name) && has != always {
			lacking := misfit{when: w.not(has), place: "." + name, what: "be missing, and is required"}
			for _, c := range field {
				if c.kind == kindNil {
					lacking.absence = c.absence
				}
			}
			if lacking.absence != nil || s.form != nil && s.form.listsRequired() && s.form.properties() != nil {
				found = append(found, lacking)
			}
		}
		for _, m := range w.misfits(w.restrict(field, has), f.property(name), depth+1) {
			m.place = "." + name + m.place
			found = append(found, m)
		}
	}
	if f.others() != nil && s.form != nil && s.form.others() != nil {
		key := w.inside(s, "any key", "")
		for _, m := range w.misfits(w.restrict(s.object.field(key), s.object.has(key)), f.others(), depth+1) {
			m.place = ".*" + m.place
			found = append(found, m)
		}
	}
	return found
}

func (s shape) describe() string {
	var words []string
	for _, f := range s {
		word := kindWords[f.kind]
		if f.integer {
			word = "an integer"
		}
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return orList(words)
}

func oneOfText(members []any) string {
	const most = 6
	var shown []string
	for _, member := range members[:min(len(members), most)] {
		shown = append(shown, show(member))
	}
	if len(members) > most {
		shown = append(shown, fmt.Sprintf("one of %d more", len(members)-most))
	}
	return orList(shown)
}

func orList(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}

func show(json any) string {
	if text, ok := json.(string); ok {
		return strconv.Quote(brief(text))
	}
	return jsonvalue.Text(json)
}

// showNumber shows a bound, or the other one if that is infinite.
func showNumber(bound, other float64) string {
	if math.IsInf(bound, 0) {
		bound = other
	}
	return strconv.FormatFloat(bound, 'g', 12, 64)
}

func brief(text string) string {
	const most = 80
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

func quote(text string) string { return "`" + brief(text) + "`" }
