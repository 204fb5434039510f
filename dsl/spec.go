package dsl

import (
	"slices"

	"github.com/graphc/graphc/dsl/internal/language"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// ActionSpec is what the language says of one kind of action. The zero
// ActionSpec stands for no action: it has no traits, and its result is nil.
type ActionSpec struct{ action *language.Action }

// SpecOf looks up an action by its key, such as "http".
func SpecOf(kind string) ActionSpec { return ActionSpec{language.ActionNamed(kind)} }

// ReachesOut reports whether the action makes attempts on the outside world.
// Such an action takes `defaults`, and may read secrets.
func (s ActionSpec) ReachesOut() bool { return s.action.Is(language.ReachesOut) }

// Retries reports whether the action is retried unless its node says otherwise.
func (s ActionSpec) Retries() bool { return s.action.Is(language.Retries) }

// Waits reports whether the action lets time pass, or waits for a person.
func (s ActionSpec) Waits() bool { return s.action.Is(language.Waits) }

// AlwaysFails reports whether the action never succeeds.
func (s ActionSpec) AlwaysFails() bool { return s.action.Is(language.AlwaysFails) }

// HasParts reports whether the action has models, tools or nodes that may fail,
// and be recorded, while it succeeds.
func (s ActionSpec) HasParts() bool { return s.action.Is(language.HasParts) }

// ScalarArg returns the name that a plan gives to the value under the action's
// key, or "" if that value is a mapping of arguments.
func (s ActionSpec) ScalarArg() string {
	if s.action == nil {
		return ""
	}
	return s.action.ScalarArg
}

// Argument returns the JSON type that an expression must give to stand for an
// argument, or "" for any, and whether the argument is fixed text.
func (s ActionSpec) Argument(name string) (jsonType string, fixed bool) {
	switch {
	case s.action == nil:
	case name == s.action.ScalarArg:
		return s.action.Args.JSONType(), false
	case s.argumentsWith(name) != nil:
		key := s.argumentsWith(name).Key(name)
		return key.Shape.JSONType(), key.Timing == language.Fixed
	}
	return "", false
}

// ArgumentSchema returns the schema of the values that the run takes for an argument, or nil for any.
func (s ActionSpec) ArgumentSchema(name string) map[string]any {
	switch {
	case s.action == nil:
	case name == s.action.ScalarArg:
		return s.action.Args.Wants(!s.Waits())
	case s.argumentsWith(name) != nil:
		args := s.argumentsWith(name)
		key := args.Key(name)
		chosen := slices.ContainsFunc(args.Choices, func(c language.Choice) bool { return c.Required && slices.Contains(c.Keys, name) })
		return key.Shape.Wants(!key.Required && !key.NotNil && !chosen)
	}
	return nil
}

func (s ActionSpec) argumentsWith(key string) *language.Shape {
	return language.ArgumentsWith(s.action.Name, key)
}

// Failures lists the codes that the action's attempts can fail with, the usual one first.
func (s ActionSpec) Failures() []string {
	if s.action == nil {
		return nil
	}
	return slices.Clone(s.action.Failures)
}

// Schemas returns the schema of `result` in a node without `returns`, and the
// schemas of the fields that the action adds to `meta`.
func (s ActionSpec) Schemas() (result, meta map[string]any) {
	if s.action == nil {
		return map[string]any{"type": "null"}, nil
	}
	object := func(text string) map[string]any {
		value, _ := jsonvalue.Parse([]byte(text)) // no text gives nil
		fields, _ := value.(map[string]any)
		return fields
	}
	return object(s.action.Result), object(s.action.Meta)
}
