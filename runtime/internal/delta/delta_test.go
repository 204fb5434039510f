package delta

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// vary returns a value that mostly has something in common with the one given.
func vary(r *rand.Rand, value any, depth int) any {
	if r.IntN(8) > 0 {
		switch v := value.(type) {
		case string:
			return v + "é"[:2*r.IntN(2)]
		case []any:
			items := append([]any{}, v[r.IntN(len(v)+1)/2:]...)
			for range r.IntN(3) {
				items = append(items, r.IntN(2))
			}
			return items
		case map[string]any:
			fields := map[string]any{}
			for _, name := range []string{"", "put", "c"} {
				if depth > 0 && r.IntN(6) > 0 {
					fields[name] = vary(r, v[name], depth-1)
				}
			}
			return fields
		}
	}
	wide, _ := jsonvalue.Parse([]byte("123456789012345678901234567890"))
	return []any{nil, false, 1<<53 + 1, wide, 0.5, "", []any{}, map[string]any{}, map[string]any{}}[r.IntN(9)]
}

func TestStoredDeltasGiveEveryValueBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var value any = map[string]any{}
		var chain []*Delta
		for range 30 {
			next := vary(r, value, 3)
			if d := Between(value, next); d != nil {
				stored := new(Delta)
				if err := jsonvalue.Decode([]byte(jsonvalue.Text(d)), stored); err != nil || stored.Settle() != nil {
					t.Fatal(err)
				}
				chain = append(chain, stored)
			}
			if got := Apply(map[string]any{}, chain); !reflect.DeepEqual(got, next) {
				t.Fatalf("%s gives %s, want %s", jsonvalue.Text(chain), jsonvalue.Text(got), jsonvalue.Text(next))
			}
			value = next
		}
	}
}

func TestTheStoredForm(t *testing.T) {
	before, _ := jsonvalue.Parse([]byte(`{"log": [1, 2], "gone": 1, "same": 1, "text": "a", "new": 1}`))
	after, _ := jsonvalue.Parse([]byte(`{"log": [2, 3], "same": 1, "text": "ab", "new": null}`))
	const want = `{"fields":{"gone":{"remove":true},"log":{"drop":1,"items":[3]},"new":{"put":[null]},"text":{"text":"b"}}}`
	if got := jsonvalue.Text(Between(before, after)); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
}
