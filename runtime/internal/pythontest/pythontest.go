// Package pythontest finds a Python with the official `mcp` package, for tests against a real server.
package pythontest

import (
	"cmp"
	"os"
	"os/exec"
	"sync"
	"testing"
)

var find = sync.OnceValues(func() (string, error) {
	python, err := exec.LookPath(cmp.Or(os.Getenv("GRAPHC_PYTHON"), "python3"))
	if err != nil {
		return "", err
	}
	const check = `import importlib.metadata as m; assert int(m.version("mcp").split(".")[0]) >= 2`
	return python, exec.Command(python, "-c", check).Run()
})

// Find skips the test where there is none, unless tools are required.
func Find(t testing.TB) string {
	t.Helper()
	python, err := find()
	if err != nil {
		const reason = "set GRAPHC_PYTHON to the full path of a Python that has the package `mcp`, 2 or later: "
		if os.Getenv("GRAPHC_REQUIRE_TOOLS") == "1" {
			t.Fatal(reason, err)
		}
		t.Skip(reason, err)
	}
	return python
}
