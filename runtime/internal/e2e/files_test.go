//go:build unix

package e2e

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

var long = flag.Bool("long", false, "pass a file of 1 GiB through a run")

func noise(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }

func sumOf(body io.Reader) string {
	hash := sha256.New()
	must(io.Copy(hash, body))
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// withRunDirs returns a function that lists the files in the folders of the site's runs.
func (s *site) withRunDirs() func() []string {
	dirs := s.TempDir()
	s.env = append(s.env, "GRAPHC_RUN_DIRS="+dirs)
	return func() []string { return must(filepath.Glob(filepath.Join(dirs, "*", "*"))) }
}

func TestAFileLargerThanTheMemoryOfItsRun(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads the peak of memory from /proc")
	}
	const mostMemory = 100e6
	size := int64(128 << 20)
	if *long {
		size = 1 << 30
	}
	s := newSite(t)
	s.withRunDirs()
	s.whenCalled(func(w http.ResponseWriter, r *http.Request) bool {
		switch r.URL.Path {
		case "/export":
			must(io.Copy(w, noise(size)))
		case "/body":
			fmt.Fprint(w, sumOf(r.Body))
		case "/form":
			fmt.Fprint(w, sumOf(must(must(r.MultipartReader()).NextPart())))
		}
		return true
	})
	s.write("big.graph.yaml", `name: big
defaults: {timeout: 10m}
state: {path: string, memory: string, sums: {type: array, reducer: append}}
start: download
nodes:
  download: {http: {url: API/export, read: file}, set: {path: "${{ result.path }}", sums: ["${{ result.sha256 }}"]}, next: copy}
  copy: {exec: {command: [cp, "${{ state.path }}", "${{ run.dir }}/copy"]}, next: body}
  body: {http: {url: API/body, body_file: "${{ run.dir }}/copy"}, set: {sums: ["${{ result }}"]}, next: form}
  form: {http: {url: API/form, files: {file: "${{ run.dir }}/copy"}}, set: {sums: ["${{ result }}"]}, next: measure}
  measure: {exec: {command: [sh, -c, 'grep VmHWM /proc/$PPID/status']}, set: {memory: "${{ result }}"}, next: end}`)
	outputs := s.start("run", "big.graph.yaml").ends("completed").Outputs
	sums, want := outputs["sums"], sumOf(noise(size))
	if fmt.Sprint(sums) != fmt.Sprint([]string{want, want, want}) {
		t.Errorf("got the sums %v, want %s", sums, want)
	}
	// The peak that waiting for a process gives would count the memory of this test too.
	var peak int
	must(fmt.Sscanf(outputs["memory"].(string), "VmHWM: %d kB", &peak))
	peak *= 1024
	t.Logf("%d MiB took %.1f MB of memory at most", size>>20, float64(peak)/1e6)
	if peak > mostMemory {
		t.Error("that is too much")
	}
}

const downloadGraph = `name: get
start: get
nodes:
  get: {http: {url: API/export, read: file}, next: end}`

func TestADownloadThatTheDiskRefuses(t *testing.T) {
	s := newSite(t)
	saved := s.withRunDirs()
	s.whenCalled(func(w http.ResponseWriter, _ *http.Request) bool {
		_, _ = io.Copy(w, noise(16<<20)) // the run hangs up
		return true
	})
	s.write("get.graph.yaml", downloadGraph)
	p := s.command("run", "get.graph.yaml")
	// Past this limit a write fails, as it does on a full disk.
	p.Path, p.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 4096 && exec "$@"`, "sh"}, p.Args...)
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	if run := p.ends("node_failed"); !strings.Contains(run.Error.Message, "cannot save the body") || len(saved()) > 0 {
		t.Errorf("the error is %v, and %v is left", run.Error, saved())
	}
}

func TestAResumeRemovesThePartThatAKillLeft(t *testing.T) {
	s := newSite(t)
	saved := s.withRunDirs()
	s.whenCalled(func(w http.ResponseWriter, r *http.Request) bool {
		fmt.Fprint(w, "a part")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		return true
	})
	s.write("get.graph.yaml", downloadGraph)
	p := s.start("run", "get.graph.yaml", "--id", "r")
	s.await("the download", func() bool { return len(saved()) == 1 && len(must(os.ReadDir(saved()[0]))) == 1 })
	if err := p.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = p.Wait() // it was killed
	s.whenCalled(nil)
	s.lapse()
	s.start("resume", "r").ends("completed")
	if files := saved(); len(files) != 1 || string(must(os.ReadFile(files[0]))) != "/export" {
		t.Errorf("the folder has %v", files)
	}
}
