// Command release builds graphc's archives, and their checksums, for every platform.
//
//	go run ./cmd/release
package main

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	module    = "github.com/graphc/graphc"
	commands  = module + "/cmd/graphc..." // graphc and graphc-temporal
	platforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"
)

type release struct {
	root, out, version string
	// settings are added to the environment of the go command.
	settings []string
	log      io.Writer
}

func main() {
	// Without C and without the builder's paths, a binary runs anywhere and is the same wherever it is built.
	r := release{settings: []string{"CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false"}, log: os.Stdout}
	flag.StringVar(&r.out, "out", "dist", "the `folder` to write to")
	flag.StringVar(&r.version, "version", "", "the version to stamp (default: what git describe gives)")
	wanted := flag.String("platforms", platforms, "the OS/ARCH pairs to build for")
	if flag.Parse(); flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := r.write(strings.Split(*wanted, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func (r release) write(platforms []string) (err error) {
	if r.root, err = r.output(nil, "go", "list", "-m", "-f", "{{.Dir}}", module); err != nil {
		return err
	}
	if r.version == "" {
		if r.version, err = r.output(nil, "git", "describe", "--tags", "--always", "--dirty"); err != nil {
			return fmt.Errorf("name the version with -version, since %w", err)
		}
	}
	if !regexp.MustCompile(`^\w[\w.+-]*$`).MatchString(r.version) {
		return fmt.Errorf("the version %q cannot be part of a file's name", r.version)
	}
	known, err := r.output(nil, "go", "tool", "dist", "list")
	if err != nil {
		return err
	}
	for _, platform := range platforms {
		if !strings.Contains("\n"+known+"\n", "\n"+platform+"\n") {
			return fmt.Errorf("%q is not a platform; `go tool dist list` has them all", platform)
		}
	}
	if err := os.MkdirAll(r.out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		name, archive, err := r.build(platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := r.save(name, archive); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return r.save("SHA256SUMS", sums)
}

func (r release) save(name string, data []byte) error {
	path := filepath.Join(r.out, name)
	if err := os.WriteFile(path, data, 0o666); err != nil {
		return err
	}
	fmt.Fprintln(r.log, path)
	return nil
}

func (r release) build(platform string) (name string, archive []byte, err error) {
	goos, goarch, _ := strings.Cut(platform, "/")
	target := []string{"GOOS=" + goos, "GOARCH=" + goarch}
	bin, err := os.MkdirTemp("", "graphc-release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(bin)
	stamp := "-s -w -X " + module + "/cmd/internal/cli.released=" + r.version
	if _, err := r.output(target, "go", "build", "-ldflags", stamp, "-o", bin, commands); err != nil {
		return "", nil, err
	}
	modules, err := r.output(target, "go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", commands)
	if err != nil {
		return "", nil, err
	}
	files := contents{}
	err = cmp.Or(files.add("", bin, "*", 0o755), files.add("", r.root, "README.md", 0o644), files.add("", r.root, "docs/*", 0o644),
		files.addLicences(modules), files.add("licences/lit-html", filepath.Join(r.root, "runtime/server/viewer/lib/lit-html"), "LICENSE", 0o644))
	if err != nil {
		return "", nil, err
	}
	return files.pack(fmt.Sprintf("graphc_%s_%s_%s", r.version, goos, goarch), goos == "windows")
}

func (r release) output(env []string, program string, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = r.root, &complaint
	cmd.Env = append(append(cmd.Environ(), r.settings...), env...)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s failed: %w\n%s", program, args[0], err, strings.TrimSpace(complaint.String()))
	}
	return strings.TrimSpace(string(out)), nil
}
