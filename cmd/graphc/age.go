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
	const century = 100 * 365 * 24 * time.Hour
	days, inDays := strings.CutSuffix(text, "d")
	if inDays {
		text = days + "h"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return errors.New("write it as 90m, 24h or 30d")
	}
	if inDays {
		duration = 24 * min(duration, century/24)
	}
	*a = age(duration)
	return nil
}

func (a *age) ago() time.Time { return time.Now().Add(-time.Duration(*a)) }
