//go:build unix

package runtime_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

func TestALoginByAProgram(t *testing.T) {
	c := newCRM(t)
	login := func(script string) string {
		return `base_url: API, auth: {login: {exec: {command: [sh, -c, "` + script + `"]}, token: "${{ fromJSON(result).token }}"}}`
	}
	c.wantReply(login(`printf '{\"token\": \"t0ken-%s\"}' 7`), getA, `{"authorization": "Bearer ***"}`)
	wantJSON(t, c.seen, `["/a Bearer t0ken-7 "]`)

	for script, want := range map[string]string{
		"printf t0ken-%s 8; exit 3":                   "cannot log in: `sh` ended with exit status 3",
		"printf t0ken-%s 8; echo expired >&2; exit 3": "exit status 3: expired",
	} {
		run, err := c.call(login(script), getA, "")
		wantError(t, err, event.Connection, want)
		c.wantHidden(run, "t0ken-8")
	}
}

func TestTheProgramsOfAnIncludedFileRunInItsFolder(t *testing.T) {
	c := newCRM(t)
	m := newModels(t, map[string][]string{"big": {calls(`where {}`), says("done")}})
	const login = `auth: {login: {exec: {command: [cat, token]}, token: "${{ result }}"}}`
	root := t.TempDir()
	for name, text := range map[string]string{
		"crm/token":         "t0ken-of-the-crm",
		"crm/shared.yaml":   `services: {crm: {base_url: "` + c.url + `", ` + login + `}}`,
		"model/token":       modelKey,
		"model/shared.yaml": `providers: {one: {base_url: "` + m.url + `/v1", ` + login + `}}`,
		"tools/place":       "beside the tool",
		"tools/shared.yaml": `tools: {where: {description: Says where., exec: {command: [cat, place]}}}`,
		"main.yaml":         "name: main\nstart: a\nnodes: {a: {graph: {file: deep/er/child.yaml}, next: end}}",
		"deep/er/child.yaml": `name: child
include: [../../crm/shared.yaml, ../../model/shared.yaml, ../../tools/shared.yaml]
start: a
nodes:
  a: {http: {service: crm, url: /a}, next: b}
  b: {llm: {model: one/big, prompt: Hi, tools: [where]}, next: end}`,
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	result, err := compiler.CompileFile(filepath.Join(root, "main.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	p, err := result.Plan()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.engine.Run(t.Context(), p, runtime.Options{}); err != nil {
		t.Fatal(err)
	}
	wantJSON(t, c.seen, `["/a Bearer t0ken-of-the-crm "]`)
	m.wantResults("beside the tool")
}
