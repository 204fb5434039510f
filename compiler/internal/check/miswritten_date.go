package check

import (
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/dsl/expression"
)

// checkDate looks at the layout and the zone of a call of `date`.
func (c literalChecker) checkDate(s *Site, t expression.Term) (reported bool) {
	if t.Len() < 2 {
		return false
	}
	if c.checkLayout(s, t.Arg(1)) {
		return true
	}
	if t.Len() == 3 {
		if zone, ok := termText(t.Arg(2)); ok && c.try(s, t, []any{"2006", "2006", zone}, t.Arg(2)) {
			return true
		}
	}
	layout, isFixed := termText(t.Arg(1))
	source := termPath(t.Arg(0))
	if !isFixed || !slices.Contains([]string{"run.started_at", "meta.finished_at", "error.at"}, source) {
		return false
	}
	if _, err := time.Parse(layout, "2026-01-31T09:30:00.123Z"); err == nil {
		return false
	}
	c.report(s.spanOf(t.Arg(1)), "this layout cannot read `%s`, which is like 2026-01-31T09:30:00Z", source).
		help("a layout given to `date` says how the text is read; to write a date, use `date(%s).Format(%q)`", source, layout)
	return true
}

var (
	strftimeCode = pattern(`%-?[A-Za-z]`)
	// A word made only of the fields that moment and Java know, such as `YYYYMMDD` or `ddTHH`.
	fieldWord = pattern(`^T?((YYYY|yyyy|YY|yy|MM+|DD|dd+|EEE+|HH|hh|mm|ss|SSS)[TZ]?)+$`)
	letters   = pattern(`[A-Za-z]+`)
	digits    = pattern(`[0-9]+`)
	// Digits that are Go's fields, or that Go leaves as they are.
	layoutDigits = pattern(`^(2006|002|0[1-6]|15|[06-9])+$|^[1-5]$`)
	twelveHours  = pattern(`(^|[^0-9:])(0?3):04`)
)

// checkLayout reports a date layout that Go reads in another way than its author.
func (c literalChecker) checkLayout(s *Site, t expression.Term) (reported bool) {
	layout, ok := termText(t)
	if !ok {
		return false
	}
	problem, meant := layoutProblem(layout)
	if problem == "" {
		return false
	}
	meant = soundLayout(meant)
	example := time.Date(2026, time.November, 28, 19, 37, 48, 0, time.UTC)
	f := c.report(s.spanOf(t), "%s: with it, 2026-11-28 19:37:48 is %q", problem, example.Format(layout)).
		help("a layout shows how the moment 2006-01-02 15:04:05 -07:00 is written")
	if meant != "" {
		f.help("write %q: %s", meant, f.Help).replace(s.spanOf(t), layout, meant)
	}
	return true
}

// soundLayout corrects the further problems of a corrected layout. It gives "" if one of them is left.
func soundLayout(layout string) string {
	const mostProblems = 4
	for range mostProblems {
		problem, meant := layoutProblem(layout)
		if problem == "" {
			return layout
		}
		layout = meant
	}
	return ""
}

// layoutProblem says what is wrong with a layout, if anything, and the layout that was meant, if that is clear.
func layoutProblem(layout string) (problem, meant string) {
	const foreign = "this is not a Go layout"
	words := letters().FindAllString(layout, -1)
	one, other := time.Date(2011, 11, 22, 19, 37, 48, 123456789, time.UTC), time.Date(2024, 3, 9, 8, 16, 27, 0, time.FixedZone("CET", 3600))
	switch {
	case strftimeCode().MatchString(layout):
		return foreign, fromStrftime(layout)
	case slices.ContainsFunc(words, fieldWord().MatchString):
		return foreign, fromFields(layout)
	case slices.Contains([]string{"RFC3339", "ISO8601", "ISO"}, strings.ToUpper(layout)):
		return foreign, time.RFC3339
	case one.Format(layout) == other.Format(layout):
		return "this layout has no part of a date in it", ""
	case slices.ContainsFunc(digits().FindAllString(layout, -1), func(run string) bool { return !layoutDigits().MatchString(run) }):
		return "this layout has digits that are read as other parts of the date", ""
	case strings.Contains(layout, "2006-01-01"):
		return "this layout has the month in place of the day", ""
	case strings.Contains(layout, "2006-02-01"):
		return "this layout has the day before the month", strings.Replace(layout, "2006-02-01", "2006-01-02", 1)
	case strings.Contains(layout, "15:01"):
		return "this layout has the month in place of the minutes", strings.Replace(layout, "15:01", "15:04", 1)
	case twelveHours().MatchString(layout) && !strings.Contains(strings.ToUpper(layout), "PM"):
		return "this layout has a 12-hour clock and no `PM`", twelveHours().ReplaceAllString(layout, "${1}15:04")
	}
	return "", ""
}

// fromStrftime gives "" for a layout with a code that Go lacks.
func fromStrftime(layout string) string {
	layout = strings.NewReplacer(
		"%Y", "2006", "%y", "06", "%m", "01", "%-m", "1", "%d", "02", "%-d", "2", "%e", "_2", "%j", "002",
		"%B", "January", "%b", "Jan", "%A", "Monday", "%a", "Mon", "%H", "15", "%I", "03", "%-I", "3", "%M", "04", "%S", "05",
		".%f", ".000000", "%p", "PM", "%z", "-0700", "%Z", "MST", "%F", "2006-01-02", "%T", "15:04:05", "%R", "15:04",
	).Replace(layout)
	if strings.Contains(layout, "%") {
		return ""
	}
	return layout
}

// fromFields translates moment's and Java's layouts. It gives "" where a letter is left over, or in doubt.
func fromFields(layout string) string {
	monthInDoubt := strings.Contains(layout, "mm") && !strings.ContainsAny(layout, "Hh") || strings.Contains(layout, ":MM")
	fields := []string{
		"'T'", "T", "[T]", "T", "T", "T", "'Z'", "Z", "[Z]", "Z", "YYYY", "2006", "yyyy", "2006", "YY", "06", "yy", "06",
		"MMMM", "January", "MMM", "Jan", "MM", "01", "M", "1", "dddd", "Monday", "ddd", "Mon", "EEEE", "Monday", "EEE", "Mon",
		"DD", "02", "dd", "02", "D", "2", "d", "2", "HH", "15", "hh", "03", "h", "3", "mm", "04", "ss", "05", "SSS", "000",
		"XXX", "Z07:00", "Z", "Z07:00", "A", "PM", "a", "PM",
	}
	removals := slices.Clone(fields)
	for i := 1; i < len(removals); i += 2 {
		removals[i] = ""
	}
	if monthInDoubt || letters().MatchString(strings.NewReplacer(removals...).Replace(layout)) {
		return ""
	}
	meant := strings.NewReplacer(fields...).Replace(layout)
	if !strings.Contains(meant, "PM") {
		meant = twelveHours().ReplaceAllString(meant, "${1}15:04")
	}
	return meant
}
