package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
)

const (
	module      = "github.com/graphc/graphc"
	wasmPackage = module + "/cmd/playground/wasm"
	// The page unpacks this itself, since a static host may compress nothing, and Zstandard
	// makes it smaller than gzip does. Under a name that ends in .zst, a host might unpack it first.
	programFile = "graphc.wasm.bin"
)

var forWasm = []string{"GOOS=js", "GOARCH=wasm"}

// A site has the folders that a build reads and writes.
type site struct{ root, goRoot, web, out string }

func newSite(out string) (s site, err error) {
	if s.out, err = filepath.Abs(out); err != nil {
		return s, err
	}
	if s.root, err = output("", nil, "go", "list", "-m", "-f", "{{.Dir}}", module); err != nil {
		return s, err
	}
	s.web = filepath.Join(s.root, "cmd", "playground", "web")
	s.goRoot, err = output(s.root, nil, "go", "env", "GOROOT")
	return s, err
}

// checkPackages fails unless npm's packages are installed, at their versions. It downloads nothing.
func (s site) checkPackages() error {
	_, err := output(s.web, nil, "npm", "ls", "--include=dev")
	return err
}

func (s site) installPackages() error {
	_, err := output(s.web, nil, "npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund")
	return err
}

func (s site) build() error {
	scratch, err := os.MkdirTemp("", "graphc-playground")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := os.MkdirAll(s.out, 0o777); err != nil {
		return err
	}
	if err := s.writePages(scratch); err != nil {
		return err
	}
	if err := s.writeProgram(scratch); err != nil {
		return err
	}
	return s.writeLicences()
}

// entries has the source of each file that esbuild writes, by that file's name.
var entries = map[string]string{
	"index.html":        "index.html",
	"main.js":           "main.js",
	"style.css":         "style.css",
	"viewer.html":       "viewer.html",
	"viewer.js":         "viewer.js",
	"viewer.css":        "viewer.css",
	"program-worker.js": "program-worker.js",
	"layout-worker.js":  "layout-worker.js",
	"icon.svg":          "../../../runtime/server/viewer/icon.svg",
}

func (s site) writePages(scratch string) error {
	examples := filepath.Join(scratch, "examples.json")
	if err := s.writeExamples(examples); err != nil {
		return err
	}
	args := []string{
		"exec", "--no", "--", "esbuild", "--bundle", "--minify", "--format=esm", "--charset=utf8", "--log-level=warning",
		"--loader:.html=copy", "--loader:.svg=copy", "--outdir=" + s.out,
		"--alias:graphc-examples=" + examples,
		"--alias:go-wasm-exec=" + filepath.Join(s.goRoot, "lib", "wasm", "wasm_exec.js"),
	}
	for name, source := range entries {
		args = append(args, strings.TrimSuffix(name, filepath.Ext(name))+"="+source)
	}
	_, err := output(s.web, nil, "npm", args...)
	return err
}

func (s site) writeProgram(scratch string) error {
	wasm := filepath.Join(scratch, "graphc.wasm")
	if _, err := output(s.root, forWasm, "go", "build", "-ldflags=-s -w", "-o", wasm, wasmPackage); err != nil {
		return err
	}
	program, err := os.ReadFile(wasm)
	if err != nil {
		return err
	}
	packer, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.out, programFile), packer.EncodeAll(program, nil), 0o666)
}

func output(dir string, env []string, program string, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &complaint
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s failed: %w\n%s", program, args[0], err, strings.TrimSpace(complaint.String()))
	}
	return strings.TrimSpace(string(out)), nil
}
