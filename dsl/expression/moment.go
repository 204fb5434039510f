package expression

import "time"

// ParseMoment reads the date that a `wait` lasts until. Without an offset, it is in UTC.
func ParseMoment(text string) (time.Time, bool) {
	for _, layout := range [...]string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05"} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}
