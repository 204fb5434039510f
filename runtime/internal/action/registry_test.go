package action

import "testing"

func TestARegistryDropsOnlyWhatHasBeenIdleLongest(t *testing.T) {
	var r registry[int]
	use := func(key any) (*int, func()) { return r.use(keyOf(key), func() *int { return new(int) }) }
	busy, _ := use("busy")
	frequent, done := use("frequent")
	done()
	for i := range 3 * registrySize {
		for _, key := range []any{i, "frequent"} {
			_, done := use(key)
			done()
		}
	}
	if len(r.entries) != registrySize {
		t.Errorf("it has %d entries", len(r.entries))
	}
	for key, want := range map[string]*int{"busy": busy, "frequent": frequent} {
		if got, _ := use(key); got != want {
			t.Errorf("the %s entry was dropped", key)
		}
	}
}
