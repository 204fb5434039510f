package expression

import (
	"reflect"
	"strings"
	"testing"
)

func TestCallbackIsHeldBackUntilItHasItsURL(t *testing.T) {
	template, err := NewHTTPTemplate(map[string]any{"url": `http://vendor.test/?to=${{ callback("done") }}`, "json": `${{ [callback("ok")] }}`})
	if err != nil {
		t.Fatal(err)
	}
	prepared, err := template.Prepare(lateScope{})
	if got := prepared.Callbacks(); err != nil || !reflect.DeepEqual(got, []string{"done", "ok"}) {
		t.Fatalf("it names %v: %v", got, err)
	}
	got, err := prepared.WithCallbacks(func(node string) string { return "http://me/" + node }).Finish(nil, "")
	want := map[string]any{"url": "http://vendor.test/?to=http%3A%2F%2Fme%2Fdone", "json": []any{"http://me/ok"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v: %v", got, err)
	}
	if _, err := prepared.Finish(nil, ""); err == nil || !strings.Contains(err.Error(), "only in the arguments") {
		t.Errorf("without its URLs: %v", err)
	}
}
