package faults

import (
	"encoding/json"
	"math"
	"time"

	"github.com/graphc/graphc/compiler/plan"
)

// Seconds is a time that may be infinite, which JSON shows as null.
type Seconds float64

func unbounded() Seconds { return Seconds(math.Inf(1)) }

func seconds(d plan.Duration) Seconds { return Seconds(time.Duration(d).Seconds()) }

// limit reads a timeout or a deadline, for which zero means none.
func limit(d plan.Duration) Seconds {
	if d == 0 {
		return unbounded()
	}
	return seconds(d)
}

// Bounded is false past what a Go duration holds, which is centuries.
func (s Seconds) Bounded() bool { return s < seconds(math.MaxInt64)-1 }

func (s Seconds) duration() time.Duration {
	return time.Duration(float64(s) * float64(time.Second)).Round(time.Millisecond)
}

func (s Seconds) String() string {
	if !s.Bounded() {
		return "no limit"
	}
	return plan.Duration(s.duration()).String()
}

// MarshalJSON implements [json.Marshaler].
func (s Seconds) MarshalJSON() ([]byte, error) {
	if !s.Bounded() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(s.duration().Milliseconds()) / 1000)
}
