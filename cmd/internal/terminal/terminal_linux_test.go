package terminal

import (
	"io"
	"os"
	"testing"
)

func TestColourNeedsATerminalAndNoObjection(t *testing.T) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0) // a new pseudo-terminal
	if err != nil {
		t.Skip(err)
	}
	defer screen.Close()
	for _, c := range []struct {
		to             io.Writer
		term, noColour string
		want           string
	}{
		{screen, "xterm", "", "\x1b[32mok\x1b[0m"},
		{screen, "xterm", "1", "ok"},
		{screen, "dumb", "", "ok"},
		{io.Discard, "xterm", "", "ok"},
	} {
		t.Setenv("TERM", c.term)
		t.Setenv("NO_COLOR", c.noColour)
		if got := PainterFor(c.to).Paint(Green, "ok"); got != c.want {
			t.Errorf("%T, TERM=%s, NO_COLOR=%s: got %q, want %q", c.to, c.term, c.noColour, got, c.want)
		}
	}
}
