package main

// These tests build for this machine alone and with its own settings, so that
// they find nearly everything in Go's build cache. None uses the network.

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func need(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		if os.Getenv("GRAPHC_REQUIRE_TOOLS") == "1" {
			t.Fatal(err)
		}
		t.Skip(program, "is not installed")
	}
}

// A shell runs programs in one folder.
type shell struct {
	*testing.T
	dir string
	env []string
}

// run wants a program to succeed, and to print some text.
func (s shell) run(want, program string, args ...string) {
	s.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
		s.Fatalf("%s %v: %v, want %q in:\n%s", program, args, err, want, out)
	}
}

// tryOut does a new user's first steps, in an empty folder and with no Go at hand.
func tryOut(t *testing.T, graphc, version string) {
	s := shell{t, t.TempDir(), []string{"PATH=/usr/bin:/bin"}}
	s.run("graphc "+version+" ", graphc, "version")
	s.run("", graphc, "init")
	s.run("", graphc, "validate", "--strict", ".")
	s.run("", graphc, "test")
	s.run("digraph", graphc, "diagram", "hello.graph.yaml")
	s.run("completed", graphc, "run", "hello.graph.yaml", "--id", "first")
	s.run("completed", graphc, "show", "first")
}

func TestInstallFromArchive(t *testing.T) {
	need(t, "tar")
	t.Parallel()
	out := t.TempDir()
	check(t, release{out: out, version: "v1.2.3", log: io.Discard}.write([]string{runtime.GOOS + "/" + runtime.GOARCH}))
	folder := "graphc_v1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	sums, err := os.ReadFile(filepath.Join(out, "SHA256SUMS"))
	check(t, err)
	name := strings.Fields(string(sums))[1]
	archive, err := os.ReadFile(filepath.Join(out, name))
	check(t, err)
	if want := fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), name); string(sums) != want {
		t.Errorf("the checksums are %q, want %q", sums, want)
	}
	s := shell{T: t, dir: out}
	s.run("", "tar", "-xf", name)
	for _, file := range []string{"README.md", "docs/install.md", "licences/github.com/spf13/cobra/LICENSE.txt", "licences/lit-html/LICENSE"} {
		_, err := os.Stat(filepath.Join(out, folder, file))
		check(t, err)
	}
	tryOut(t, filepath.Join(out, folder, "graphc"), "v1.2.3")
}

func TestInstallFromGit(t *testing.T) {
	need(t, "git")
	t.Parallel()
	work := t.TempDir()
	origin, clone, bin := filepath.Join(work, "origin.git"), filepath.Join(work, "graphc"), filepath.Join(work, "bin")
	env := []string{"GOBIN=" + bin, "GOPROXY=off", "GOWORK=off", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	for _, setting := range os.Environ() {
		if !strings.HasPrefix(setting, "GIT_") { // a hook's would lead to the real repository
			env = append([]string{setting}, env...)
		}
	}

	// The origin holds the files as they are now, committed or not.
	shell{t, work, env}.run("", "git", "init", "--bare", origin)
	for _, args := range []string{"add --all", "-c user.name=test -c user.email=test@example.com commit -m test", "tag v0.4.0"} {
		shell{t, "../..", env}.run("", "git", append([]string{"--git-dir", origin, "--work-tree", "."}, strings.Fields(args)...)...)
	}
	shell{t, work, env}.run("", "git", "clone", "file://"+filepath.ToSlash(origin), clone)
	shell{t, clone, env}.run("", "go", "install", "-buildvcs=true", "./cmd/graphc")

	// The other module starts from graphc's requirements, which the module cache has.
	other := shell{t, filepath.Join(work, "embedder"), env}
	check(t, os.CopyFS(other.dir, os.DirFS("testdata/embedder")))
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(clone, name))
		check(t, err)
		if bytes.Contains(data, []byte("=>")) {
			t.Error("go.mod replaces a module, which would not hold for those who import graphc")
		}
		check(t, os.WriteFile(filepath.Join(other.dir, name), data, 0o666))
	}
	other.run("", "go", "mod", "edit", "-module=example.com/embedder", "-require="+module+"@v0.4.0", "-replace="+module+"=../graphc")
	other.run("completed map[answer:42] <nil>", "go", "run", ".")

	check(t, os.RemoveAll(clone))
	tryOut(t, filepath.Join(bin, "graphc"), "v0.4.0")
}

func TestZip(t *testing.T) {
	files := contents{"graphc.exe": {[]byte("program"), 0o755}, "docs/a.md": {[]byte("page"), 0o644}}
	name, archive, err := files.pack("graphc_v1", true)
	check(t, err)
	unpacked, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	check(t, err)
	for path, want := range files {
		if got, err := fs.ReadFile(unpacked, "graphc_v1/"+path); name != "graphc_v1.zip" || !bytes.Equal(got, want.data) {
			t.Errorf("%s has %q for %s: %v", name, got, path, err)
		}
	}
}

func TestMistakesAreFoundBeforeAnyBuild(t *testing.T) {
	for _, c := range []struct{ version, platform, want string }{
		{"../v1", "linux/amd64", "file's name"},
		{"v1", "macos/arm64", "not a platform"},
	} {
		out := filepath.Join(t.TempDir(), "dist")
		err := release{out: out, version: c.version}.write([]string{"linux/amd64", c.platform})
		if _, made := os.Stat(out); err == nil || !strings.Contains(err.Error(), c.want) || made == nil {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
