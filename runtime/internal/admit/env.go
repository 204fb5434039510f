package admit

import (
	"strings"
	"unicode/utf8"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// Env reads the settings of a new run. An empty variable counts as unset, since
// that is what Compose and CI systems make of one that they lack.
func Env(program *sched.Program, lookup func(name string) string) (map[string]any, *event.Error) {
	var garbled string
	env, err := program.CheckEnv(func(setting plan.Input) (any, bool) {
		text := lookup(setting.Name)
		if !utf8.ValidString(text) {
			garbled = setting.Name
		}
		// A value from a file tends to keep its line end.
		if text = strings.TrimRight(text, "\r\n"); text == "" {
			return nil, false
		}
		return dsl.ParseTyped(text, setting.Schema), true
	})
	if garbled != "" {
		return nil, InvalidInput("the setting `%s` is not valid UTF-8", garbled)
	}
	return env, err
}
