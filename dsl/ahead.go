package dsl

import (
	"strings"
	"sync/atomic"

	"github.com/graphc/graphc/dsl/expression"
)

// parseAhead parses what look like a large file's expressions on another core, while its
// YAML is read. They are kept by their text, so a wrong guess is only never asked for.
// The function that it returns ends the work, and gives what is done.
func parseAhead(data []byte) (finish func() map[string]*expression.Expr) {
	const large = 16 << 10
	parsed := map[string]*expression.Expr{}
	if len(data) < large || len(data) > MaxFileSize {
		return func() map[string]*expression.Expr { return parsed }
	}
	var wanted atomic.Bool
	done := make(chan struct{})
	go func() {
		defer close(done)
		for line := range strings.Lines(string(data)) {
			if wanted.Load() {
				return
			}
			if text := likelyExpression(line); text != "" && parsed[text] == nil {
				parsed[text], _ = expression.Parse(text)
			}
		}
	}()
	return func() map[string]*expression.Expr {
		wanted.Store(true)
		<-done
		return parsed
	}
}

// likelyExpression gives a line's first template, or its condition, or "".
func likelyExpression(line string) string {
	if _, rest, isTemplate := strings.Cut(line, "${{"); isTemplate {
		text, _, _ := strings.Cut(rest, "}}")
		return strings.TrimSpace(text)
	}
	switch key, value, _ := strings.Cut(strings.TrimLeft(line, " -"), ": "); key {
	case "if", "when", "expect", "foreach", "choose":
		return strings.TrimSpace(value)
	}
	return ""
}
