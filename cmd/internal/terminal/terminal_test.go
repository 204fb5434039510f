package terminal

import (
	"encoding/json"
	"strings"
	"testing"
)

const awkward = "a\x1b[2J\r\n\t\x7f\u009b\u202e\u2028é日"

func TestClean(t *testing.T) {
	if got, want := Clean(awkward+"\xff"), `a\x1b[2J\x0d\n\t\x7f\u009b\u202e\u2028é日`+"\uFFFD"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJSONKeepsItsValueAndCannotSteer(t *testing.T) {
	var out strings.Builder
	if err := WriteJSON(&out, awkward); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsFunc(strings.TrimSuffix(out.String(), "\n"), steers) {
		t.Errorf("%q can steer a terminal", out.String())
	}
	var back string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != awkward {
		t.Errorf("read back %q, %v", back, err)
	}
}
