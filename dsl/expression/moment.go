package expression

import "time"

// ParseMoment reads the date that a `wait` lasts until. Without an offset, it is in UTC.
func ParseMoment(text string) (time.Time, bool) {
	for _, layout := range [...]string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05"} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UTC(), moment.UTC().Year() <= 9999 // JSON has no later time
		}
	}
	return time.Time{}, false
}
