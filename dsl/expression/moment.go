package expression

import (
	"strings"
	"time"
)

// ParseMoment reads a timestamp, in any form that `date` reads without a layout.
// Without an offset, it is in UTC. The result always is.
func ParseMoment(text string) (time.Time, bool) {
	moment, unknownZone, ok := readMoment(text)
	return moment.UTC(), ok && unknownZone == "" && moment.UTC().Year() <= 9999 // JSON has no later time
}

// HasUnknownZone reports whether text is a timestamp but for the abbreviation of its zone.
func HasUnknownZone(text string) bool {
	_, unknownZone, _ := readMoment(text)
	return unknownZone != ""
}

// readMoment reads ISO 8601, and the dates of mail and HTTP. If all is well but
// for the zone's abbreviation, it returns that.
func readMoment(text string) (moment time.Time, unknownZone string, ok bool) {
	const shortest, longest = len(time.DateOnly), 100
	if text = strings.TrimSpace(text); len(text) < shortest || len(text) > longest {
		return time.Time{}, "", false
	}
	if text[4] == '-' && isDigits(text[:4]) {
		moment, ok = readISO(text)
		return moment, "", ok
	}
	return readMailDate(text)
}

func readISO(text string) (time.Time, bool) {
	day := len(time.DateOnly)
	if len(text) == day {
		return parseAny(text, time.DateOnly)
	}
	if text = strings.ToUpper(text); len(text) > day && text[day] == ' ' {
		text = text[:day] + "T" + text[day+1:]
	}
	text = strings.TrimSuffix(text, " UTC")
	return parseAny(text, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
		"2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04:05 Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04")
}

// readMailDate reads RFC 5322 with its obsolete forms, the three forms of HTTP, and that of cookies.
func readMailDate(text string) (moment time.Time, unknownZone string, ok bool) {
	if before, _, found := strings.Cut(text, "("); found && strings.HasSuffix(text, ")") {
		text = before // a comment, as in "-0400 (EDT)"
	}
	words := strings.Fields(strings.ReplaceAll(text, ",", " "))
	if len(words) < 3 || !strings.Contains(text, ":") {
		return time.Time{}, "", false
	}
	if _, isWeekday := parseAny(words[0], "Mon", "Monday"); isWeekday {
		words = words[1:]
	}
	if moment, ok = parseAny(strings.Join(words, " "), "Jan 2 15:04:05 2006"); ok {
		return moment, "", true
	}
	last := len(words) - 1
	moment, ok = parseAny(strings.Join(words[:last], " "), "2 Jan 2006 15:04:05", "2 Jan 2006 15:04", "2 Jan 06 15:04:05", "2 Jan 06 15:04",
		"2-Jan-06 15:04:05", "2-Jan-2006 15:04:05", "2 January 2006 15:04:05")
	if !ok {
		return time.Time{}, "", false
	}
	moment, known := inNamedZone(moment, words[last])
	if !known {
		unknownZone = words[last]
	}
	return moment, unknownZone, true
}

// parseAny does not call time.Parse, which would consult the machine's zone.
func parseAny(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if moment, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}

// hoursFromUTC has the zones of RFC 822, which mail and feeds use. Other
// abbreviations stand for different zones in different countries.
var hoursFromUTC = map[string]int{
	"UT": 0, "UTC": 0, "GMT": 0, "Z": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}

// inNamedZone moves a clock that was read as UTC to a zone, given by its abbreviation or its offset.
func inNamedZone(clock time.Time, name string) (moment time.Time, known bool) {
	var zone *time.Location
	if hours, ok := hoursFromUTC[strings.ToUpper(name)]; ok {
		zone = time.FixedZone(strings.ToUpper(name), hours*60*60)
	} else if offset, ok := parseAny(name, "-0700", "-07:00", "-07"); ok {
		zone = offset.Location()
	} else {
		return time.Time{}, false
	}
	_, seconds := clock.In(zone).Zone()
	return clock.Add(-time.Duration(seconds) * time.Second).In(zone), true
}
