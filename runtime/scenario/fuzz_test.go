package scenario

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/graphc/graphc/compiler"
)

// Whatever a file of scenarios holds, it is either run or refused at a position.
func FuzzRead(f *testing.F) {
	paths, err := filepath.Glob("../../examples/*/*.test.yaml")
	if err != nil || len(paths) == 0 {
		f.Fatal("no examples: ", err)
	}
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(uint(i), data)
	}
	f.Fuzz(func(t *testing.T, example uint, data []byte) {
		suite := Read(new(compiler.Project), paths[example%uint(len(paths))], data)
		for _, d := range suite.Diagnostics {
			if d.Line < 1 || d.Column < 1 || d.Message == "" {
				t.Errorf("%+v", d)
			}
		}
		if len(suite.Diagnostics) == 0 && len(suite.Run()) == 0 {
			t.Error("the file has no mistakes and no tests")
		}
	})
}
