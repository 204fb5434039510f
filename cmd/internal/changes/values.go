package changes

import (
	"fmt"
	"strings"
	"unicode/utf8"

	lines "github.com/rogpeppe/go-internal/diff"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/diff"
)

const (
	// shortValues is how long the old and the new value may be together, and stand on their change's line.
	shortValues = 70
	// longLine is the length past which a line is compared sentence by sentence.
	longLine = 120
	// mostLines is how much of one change's values is shown.
	mostLines = 24
)

// inline gives short values to follow a message, each written by quote.
func inline(c diff.Change, quote func(string) string) (text string, fits bool) {
	switch {
	case len(c.Old)+len(c.New) > shortValues, strings.Contains(c.Old+c.New, "\n"):
		return "", false
	case c.Old == c.New: // there are none, or they are hidden
		return "", true
	case c.Old == "" || c.New == "":
		return ": " + quote(c.Old+c.New), true
	}
	return ": " + quote(c.Old) + " → " + quote(c.New), true
}

// lineDiff gives the lines that differ, after "- " or "+ ", and one line around each after "  ".
func lineDiff(c diff.Change) []string {
	old, now := broken(c.Old), broken(c.New)
	var all []string
	for i, line := range strings.Split(string(lines.Diff("", []byte(old), "", []byte(now))), "\n") {
		const headerLines = 4 // with the first "@@"
		switch {
		case i < headerLines || line == "":
		case line[0] == '@':
			all = append(all, "  …")
		default:
			all = append(all, line[:1]+" "+terminal.Clean(line[1:]))
		}
	}
	if all == nil && c.Old != c.New {
		return []string{"  (only a line end differs)"}
	}
	differs := func(i int) bool { return i >= 0 && i < len(all) && all[i][0] != ' ' }
	var near []string
	for i, line := range all {
		switch {
		case differs(i-1) || differs(i) || differs(i+1):
			near = append(near, line)
		case len(near) == 0 || near[len(near)-1] != "  …":
			near = append(near, "  …")
		}
	}
	return shortened(near)
}

// shortened cuts long runs of removed or added lines first, so that both sides stay in view.
func shortened(all []string) (kept []string) {
	if len(all) <= mostLines {
		return all
	}
	const longRun = mostLines/2 - 2
	for start, end := 0, 0; start < len(all); start = end {
		if len(kept) >= mostLines {
			return append(kept, fmt.Sprintf("  … and %s", terminal.Count(len(all)-start, "more line")))
		}
		for end < len(all) && all[end][0] == all[start][0] {
			end++
		}
		if kept = append(kept, all[start:min(end, start+longRun)]...); end > start+longRun {
			kept = append(kept, fmt.Sprintf("%c … and %s", all[start][0], terminal.Count(end-start-longRun, "more line")))
		}
	}
	return kept
}

// broken ends every line, and breaks the long ones: a prompt is often one line for each paragraph.
func broken(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		pieces := []string{strings.TrimSuffix(line, "\n")}
		if len(pieces[0]) > longLine {
			pieces = strings.SplitAfter(pieces[0], ". ")
		}
		for _, piece := range pieces {
			for len(piece) > longLine {
				cut := strings.LastIndexByte(piece[:longLine], ' ') + 1
				if cut < longLine/2 {
					for cut = longLine; cut > longLine-utf8.UTFMax && !utf8.RuneStart(piece[cut]); cut-- {
					}
				}
				out.WriteString(piece[:cut] + "\n")
				piece = piece[cut:]
			}
			out.WriteString(piece + "\n")
		}
	}
	return out.String()
}
