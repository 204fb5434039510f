package state

import (
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
)

func TestADateInAnUnknownZoneHasNoOrder(t *testing.T) {
	const older, newer = "Mon, 21 Apr 2025 06:00:00 CEST", "Fri, 25 Apr 2025 06:00:00 CEST"
	const want = `the offset of the zone "CEST" is not known`
	function, _ := expression.Parse("max(current, update)")
	key := Key{Key: plan.Key{Reducer: plan.Max}, Semantics: expression.Semantics2}
	for _, pair := range [][2]string{{older, newer}, {"1970-01-01", newer}, {older, "2026-01-01"}} {
		if _, err := key.reduce(&slot{value: pair[0]}, pair[1], "a"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the reducer of %q gives %v", pair, err)
		}
		if _, err := function.Under(key.Semantics).Eval(reducerScope{pair[0], pair[1]}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the function of %q gives %v", pair, err)
		}
	}
	if got, err := key.reduce(&slot{value: "a"}, "b", "a"); err != nil || got.value != "b" {
		t.Errorf("other text gives %v, %v", got, err)
	}
	key.Semantics = expression.Semantics1
	if got, err := key.reduce(&slot{value: older}, newer, "a"); err != nil || got.value != older {
		t.Errorf("version 1 gives %v, %v", got, err)
	}
}
