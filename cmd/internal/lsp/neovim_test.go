package lsp

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Neovim is set up with the manual's own lines.
func TestNeovim(t *testing.T) {
	if _, err := exec.LookPath("nvim"); err != nil {
		if os.Getenv("GRAPHC_REQUIRE_TOOLS") == "1" {
			t.Fatal(err)
		}
		t.Skip("nvim is not installed")
	}
	e := editor{T: t, dir: t.TempDir()}
	manual, err := os.ReadFile("../../../docs/editors.md")
	e.check(err)
	_, setUp, _ := strings.Cut(string(manual), "```lua\n")
	setUp, _, _ = strings.Cut(setUp, "```")
	script, err := filepath.Abs("testdata/neovim.lua")
	e.check(err)
	const graph = "name: a\r\nstart: first\r\nnodes:\r\n  first: {description: 😀, next: secnod}\r\n  second: {next: end}\r\n"
	e.check(os.WriteFile(filepath.Join(e.dir, "a.graph.yaml"), []byte(graph), 0o666))
	e.check(os.WriteFile(filepath.Join(e.dir, "init.lua"), []byte(setUp), 0o666))

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	nvim := exec.CommandContext(ctx, "nvim", "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-S", script)
	nvim.Dir = e.dir
	nvim.Env = []string{"HOME=" + e.dir, "PATH=" + filepath.Dir(graphc) + string(filepath.ListSeparator) + os.Getenv("PATH")}
	var logged strings.Builder
	nvim.Stderr = &logged
	out, err := nvim.Output()
	const want = "4 unknown-node secnod\nfixed:   first: {description: 😀, next: second}\n"
	if err != nil || string(out) != want {
		t.Errorf("%v: got\n%swant\n%s%s", err, out, want, &logged)
	}
}
