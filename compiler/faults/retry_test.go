package faults

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/graphc/graphc/compiler/plan"
)

func TestBackOffIsTheSumOfThePauses(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		retry := plan.Retry{
			MaxAttempts: 1 + random.IntN(30), Factor: 1 + float64(random.IntN(8))/2,
			Delay: plan.Duration(random.IntN(20)) * plan.Duration(time.Second/4), MaxDelay: plan.Duration(random.IntN(40)) * plan.Duration(time.Second),
		}
		var want Seconds
		for i, pause := 1, seconds(retry.Delay); i < retry.MaxAttempts; i, pause = i+1, pause*Seconds(retry.Factor) {
			want += min(pause, seconds(retry.MaxDelay))
		}
		if got := backOff(&retry); !(math.Abs(float64(got-want)) < 1e-6) {
			t.Fatalf("%+v: got %v, want %v", retry, got, want)
		}
	}
}
