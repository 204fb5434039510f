package expression

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestHeldBackExpressionsKeepTheirSemanticsThroughJSON(t *testing.T) {
	template, err := NewTemplate(`${{ date(secrets.AT).UTC().Hour() }}`)
	if err != nil {
		t.Fatal(err)
	}
	for semantics, want := range map[Semantics]int{Semantics1: 6, Semantics2: 10} {
		prepared, err := template.Under(semantics).Prepare(mapScope{})
		if err != nil {
			t.Fatal(err)
		}
		data, _ := json.Marshal(Prepared{}.With("hour", prepared))
		var sent Prepared
		if err := json.Unmarshal(data, &sent); err != nil {
			t.Fatal(err)
		}
		got, err := sent.Finish(map[string]string{"AT": "Mon, 21 Apr 2025 06:00:00 EDT"}, "")
		if err != nil || got.(map[string]any)["hour"] != want {
			t.Errorf("semantics %d gives %v, %v, want %d", semantics, got, err, want)
		}
		var asFirstRelease struct{ Holes []hole }
		if err := json.Unmarshal(data, &asFirstRelease); (err == nil) != (semantics == Semantics1) {
			t.Errorf("the first release reads semantics %d with the error %v", semantics, err)
		}
	}
	err = json.Unmarshal([]byte(`{"value": "", "holes": {"semantics": 99, "list": []}}`), new(Prepared))
	if err == nil || !strings.Contains(err.Error(), "semantics 99") {
		t.Errorf("newer semantics give %v", err)
	}
}
