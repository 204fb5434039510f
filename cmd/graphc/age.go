package main

import (
	"errors"
	"strings"
	"time"
)

// age is a flag for how long ago: one of Go's durations, or a number of days.
type age time.Duration

func (a *age) Type() string   { return "age" }
func (a *age) String() string { return strings.TrimSuffix(time.Duration(*a).String(), "0m0s") }

func (a *age) Set(text string) error {
	const day, century = 24, 100 * 365 * 24 * time.Hour
	times := time.Duration(1)
	if days, inDays := strings.CutSuffix(text, "d"); inDays {
		text, times = days+"h", day
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 || duration > century/times {
		return errors.New("write it as 90m, 24h or 30d")
	}
	*a = age(duration * times)
	return nil
}

func (a *age) ago() time.Time { return time.Now().Add(-time.Duration(*a)) }
