package expression

import (
	"math"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // so that a zone's name works on a machine that has no zone files

	"github.com/graphc/graphc/schema/jsonvalue"
)

func (m *machine) timeFunction(t *term, args []any) any {
	text := args[0].(string)
	m.step(20 + len(text))
	switch t.name {
	case "timezone":
		return m.zone(text)
	case "duration":
		duration, err := time.ParseDuration(text)
		if err != nil {
			m.fail(m.show(text)+" is not a duration", durationHelp)
		}
		return duration
	}
	layouts := []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", time.TimeOnly, time.RFC1123, time.RFC1123Z, time.RFC822, time.RFC850}
	if len(args) == 1 && m.semantics >= Semantics2 {
		if date, ok := m.moment(text); ok {
			return date
		}
		layouts = []string{time.TimeOnly}
	}
	if len(args) > 1 {
		layouts = []string{args[1].(string)}
	}
	zone := time.UTC // time.Parse would consult the machine's zone
	if len(args) > 2 {
		zone = m.zone(args[2].(string))
	}
	for _, layout := range layouts {
		m.step(len(layout))
		if date, err := time.ParseInLocation(layout, text, zone); err == nil {
			if m.semantics >= Semantics2 && zoneIsGuessed(date, layout, zone) {
				return m.inAbbreviatedZone(date)
			}
			return date
		}
	}
	help := `write "2026-01-31" or "2026-01-31T09:30:00Z", or give the layout that it has`
	if len(args) == 1 && len(text) > len("20060102") && isDigits(strings.Replace(text, ".", "", 1)) {
		help = unixHelp
	}
	m.fail(m.show(text)+" is not a date", help)
	return nil
}

const unixHelp = "for seconds since 1970 write `fromUnix(seconds)`, and for milliseconds `fromUnix(milliseconds / 1000)`"

// moment reads a date that has no layout.
func (m *machine) moment(text string) (time.Time, bool) {
	m.step(40)
	date, unknownZone, ok := readMoment(text)
	if unknownZone != "" {
		m.unknownZone(unknownZone)
	}
	return date, ok
}

// timestamp reads a string that `min` or `max` was given.
func (m *machine) timestamp(t *term, text string) time.Time {
	date, ok := m.moment(text)
	if !ok {
		m.fail(notTimestamp(t.name, m.show(text)))
	}
	return date
}

func notTimestamp(function, shown string) (message, help string) {
	return "`" + function + "` needs a string to be a timestamp, but one is " + shown,
		"convert a number with `int()` or `float()`, and order other text with `sort()`"
}

// fromUnix reads the decimal that a number is written as, so that 0.123 is 123 ms to the nanosecond.
func (m *machine) fromUnix(t *term, seconds any) time.Time {
	const first, last = -62135596800, 253402300799 // the years 1 to 9999, which RFC 3339 can write
	text, isText := seconds.(string)
	if text = strings.TrimSpace(text); !isText {
		float, _ := jsonvalue.Float(seconds)
		text = strconv.FormatFloat(float, 'f', -1, 64)
	}
	m.step(40 + len(text))
	whole, fraction, _ := strings.Cut(text, ".")
	if !isDigits(withoutSign(whole)) || !isDigits("0"+fraction) {
		m.failf("%s is not a number of seconds: it is %s", m.quote(t.args[0]), m.show(seconds))
	}
	count, err := strconv.ParseInt(whole, 10, 64)
	if err != nil || count < first || count > last {
		m.fail(m.show(seconds)+" seconds since 1970 are outside the years 1 to 9999", "for milliseconds, write `fromUnix(milliseconds / 1000)`")
	}
	nanoseconds, _ := strconv.ParseInt((fraction + "000000000")[:9], 10, 64) // they are digits
	if text[0] == '-' {
		nanoseconds = -nanoseconds
	}
	return time.Unix(count, nanoseconds).UTC()
}

// zoneIsGuessed reports whether a date's text had only an abbreviation for its
// zone, which the given zone does not use. Go then reads the clock as UTC.
func zoneIsGuessed(date time.Time, layout string, given *time.Location) bool {
	hasOffset := strings.Contains(layout, "-07") || strings.Contains(layout, "Z07")
	return strings.Contains(layout, "MST") && !hasOffset && date.Location() != given && date.Location() != time.UTC
}

// inAbbreviatedZone corrects such a date.
func (m *machine) inAbbreviatedZone(date time.Time) time.Time {
	name, _ := date.Zone()
	date, known := inNamedZone(date, name)
	if !known {
		m.unknownZone(name)
	}
	return date
}

func (m *machine) unknownZone(name string) {
	m.fail("the offset of the zone "+m.show(name)+" is not known", `give the layout and a zone that uses it, such as "Europe/Zurich"`)
}

func (m *machine) zone(name string) *time.Location {
	m.step(5_000) // it is read from a file
	// "Local", and files such as "localtime", are the machine's own zone.
	if name != "Local" && name != "" && name[0] >= 'A' && name[0] <= 'Z' && !strings.Contains(name, ".") {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
	}
	m.fail(m.show(name)+" is not a time zone", `write "UTC" or a name such as "Europe/Zurich"`)
	return nil
}

// timeArithmetic returns nil if the operator does not work on such operands.
func (m *machine) timeArithmetic(t *term, operator string, a, b any) any {
	if kindOf(a) != kindDate && kindOf(b) == kindDate && operator == "+" || kindOf(b) == kindDuration && operator == "*" {
		a, b = b, a
	}
	switch x := a.(type) {
	case time.Time:
		if y, ok := b.(time.Time); ok && operator == "-" {
			if difference := x.Sub(y); y.Add(difference).Equal(x) {
				return difference
			}
			m.overflow(t)
		}
		if y, ok := b.(time.Duration); ok && operator == "+" {
			return x.Add(y)
		} else if ok && operator == "-" {
			return x.Add(m.negate(t, y).(time.Duration))
		}
	case time.Duration:
		if y, ok := b.(time.Duration); ok && (operator == "+" || operator == "-") {
			return time.Duration(m.integers(t, operator, int(x), int(y)).(int))
		}
		if y, ok := b.(int); ok && operator == "*" {
			return time.Duration(m.multiply(t, int(x), y))
		}
		if y, ok := jsonvalue.Float(b); ok && operator == "*" {
			if product, ok := settle(math.Round(float64(x) * y)).(int); ok {
				return time.Duration(product)
			}
			m.overflow(t)
		}
	}
	return nil
}

func (m *machine) method(t *term, args []any) any {
	if duration, ok := args[0].(time.Duration); ok {
		switch t.name {
		case "Hours":
			return settle(duration.Hours())
		case "Minutes":
			return settle(duration.Minutes())
		case "Seconds":
			return settle(duration.Seconds())
		}
		return int(duration.Milliseconds())
	}
	date := args[0].(time.Time)
	switch t.name {
	case "Year":
		return date.Year()
	case "Month":
		return int(date.Month())
	case "Day":
		return date.Day()
	case "Hour":
		return date.Hour()
	case "Minute":
		return date.Minute()
	case "Second":
		return date.Second()
	case "Weekday":
		return int(date.Weekday())
	case "YearDay":
		return date.YearDay()
	case "Unix":
		return int(date.Unix())
	case "UnixMilli":
		return int(date.UnixMilli())
	case "Before":
		return date.Before(args[1].(time.Time))
	case "After":
		return date.After(args[1].(time.Time))
	case "Equal":
		return date.Equal(args[1].(time.Time))
	case "Add":
		return date.Add(args[1].(time.Duration))
	case "Truncate":
		return date.Truncate(args[1].(time.Duration))
	case "Round":
		return date.Round(args[1].(time.Duration))
	case "Sub":
		return m.timeArithmetic(t, "-", date, args[1])
	case "AddDate":
		for _, arg := range args[1:] {
			if amount := arg.(int); amount != int(int32(amount)) {
				m.overflow(t)
			}
		}
		return date.AddDate(args[1].(int), args[2].(int), args[3].(int))
	case "Format":
		layout := args[1].(string)
		m.allocate(len(layout), 4)
		m.step(10 + len(layout))
		return date.Format(layout)
	case "In":
		return date.In(args[1].(*time.Location))
	}
	return date.UTC()
}

// withoutTime copies a value with its dates, durations and zones as strings.
func (m *machine) withoutTime(value any, depth int) any {
	switch v := value.(type) {
	case time.Time:
		m.step(10)
		return v.Format(time.RFC3339Nano)
	case time.Duration:
		return v.String()
	case *time.Location:
		return v.String()
	case []any:
		array := m.newArray(len(v))
		for _, item := range v {
			array = append(array, m.withoutTime(item, m.descend(depth)))
		}
		return array
	case map[string]any:
		object := m.newObject(len(v))
		for _, key := range m.sortedKeys(v) {
			object[key] = m.withoutTime(v[key], m.descend(depth))
		}
		return object
	}
	return value
}
