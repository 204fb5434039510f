package diagram

import (
	"slices"
	"testing"
)

func TestAnAddressShowsNoCredentials(t *testing.T) {
	for url, want := range map[string]string{
		"https://crm.example:8443/v1/users/@me":                      "crm.example:8443/v1/users/@me",
		"${{ inputs.api }}/orders/${{inputs.order.id}}":              "{api}/orders/{id}",
		"https://me:hunter2@crm.example/a":                           "crm.example/a",
		"https://me:hun/t?er@2@crm.example/a":                        "crm.example/a",
		"https://me:hun@t/er2@crm.example/a":                         "crm.example/a",
		"https://me:1234/5@crm.example/a":                            "crm.example/a",
		"https://hunter2@crm.example":                                "crm.example",
		"https://me:${{ secrets.PASSWORD }}@crm.example/a":           "crm.example/a",
		"https://crm.example/a?key=hunter2&back=https://b.example":   "crm.example/a",
		"https://crm.example:1/a?mail=me@b.example&key=hunter2":      "crm.example:1/a",
		"/a;session=hunter2":                                         "/a",
		"/a#hunter2":                                                 "/a",
		`/a/${{ inputs.key ?? "hunter2" }}`:                          "/a/{…}",
		"https://chat.example/hooks/T01/x7Kq2mZp9Rt4Vb8Nc3Ld":        "chat.example/hooks/T01/…",
		"https://chat.example/${{ inputs.a }}x7Kq2mZp9Rt4Vb8Nc3Ld/b": "chat.example/…/b",
		"https://crm.example/customer-subscriptions/${{ item }}":     "crm.example/customer-subscriptions/{item}",
	} {
		if got := address(url); got != want {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}

func TestACommandShowsOnlyItsProgramAndScript(t *testing.T) {
	for want, command := range map[string][]any{
		"python3 jobs/load.py": {"python3", "jobs/load.py", "--password", "hunter2"},
		"login":                {"login", "hunter2"},
		"curl":                 {"curl", "https://me:hunter2@a.example/x.sh"},
	} {
		if got := program(command); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestUsualSettingsAreSaidOnce(t *testing.T) {
	p := pictureOf(t, compile(t, imports), nil)
	if want := []string{"each call, unless it says otherwise: 3 attempts · timeout 30s"}; !slices.Equal(p.captions, want) {
		t.Errorf("got %q", p.captions)
	}
	for id, want := range map[string]string{
		"login":       "GET {api}/token",
		"load_orders": "exec python3 load.py timeout 10m",
		"load_stock":  "exec python3 load.py 1 attempt",
		"wait_stock":  "wait 30s",
	} {
		if got := p.node(t, id).says(); got != want {
			t.Errorf("%s says %q, want %q", id, got, want)
		}
	}
}
