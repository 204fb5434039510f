package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// IsForeignTest reports whether a file is named as scenarios are, but belongs to
// another tool, as docker-compose.test.yml and tsconfig.test.json do. In doubt it
// is ours, so that its mistakes are reported.
func IsForeignTest(path string) bool {
	if info, err := os.Stat(path); !isNamed(path, "test") || err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	data, err := readDocument(file)
	return err == nil && !mayBeScenarios(data)
}

func mayBeScenarios(data []byte) bool {
	root, _, problems := dsl.ParseData("", data)
	if len(problems) > 0 {
		// Without its zero bytes, UTF-16 can be searched too.
		hints := regexp.MustCompile(`(?m)\.graph\.(ya?ml|json)|^\W{0,3}(graph|mocks)\W?:|^\s*"graph"\s*:\s*"`)
		return hints.MatchString(strings.ReplaceAll(string(data), "\x00", ""))
	}
	tests := root.Field("tests")
	if root.Kind == dsl.ListValue { // the tests, with nothing around them
		return slices.ContainsFunc(root.Items, mayBeScenario)
	}
	if graph := root.Field("graph"); graph != nil && (tests != nil || graph.Kind == dsl.ScalarValue) {
		return true
	}
	if root.JSON() == nil || (root.Field("nodes") != nil && root.Field("start") != nil) {
		return true
	}
	hasTests, hasOtherKeys := false, false
	for _, field := range root.Fields {
		if text, _ := field.Value.Scalar.(string); isNamed(text, "graph") {
			return true
		}
		hasTests = hasTests || slices.ContainsFunc(field.Value.Items, mayBeScenario)
		hasOtherKeys = hasOtherKeys || !resembles(field.Key.Text, "graph", "inputs", "env", "started_at", "mocks", "tests")
	}
	return hasTests && (!hasOtherKeys || root.Field("mocks") != nil)
}

func mayBeScenario(test *dsl.Value) bool {
	return len(test.Fields) > 0 && !slices.ContainsFunc(test.Fields, func(field dsl.Field) bool {
		return !resembles(field.Key.Text, "name", "inputs", "env", "started_at", "mocks", "expect")
	})
}

// resembles reports whether a key is one of the known ones, perhaps misspelt, or one that is ignored.
func resembles(key string, known ...string) bool {
	_, near := diag.Suggest(key, known)
	return near || slices.Contains(known, key) || strings.HasPrefix(key, "x-")
}
