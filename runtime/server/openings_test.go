package server

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/graphc/graphc/compiler"
)

func TestWhatInputsCanChoose(t *testing.T) {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	result := must(compiler.CompileFS(fstest.MapFS{
		"main.graph.yaml": file(`
name: main
inputs: {api: string, list: array, region: {enum: [eu, us]}}
state: {copied: string, fixed: {type: string, default: "http://a.example"}}
providers: {gateway: {base_url: "${{ inputs.api }}/v1"}}
services: {crm: {base_url: "http://a.example"}}
tools:
  token: {mcp: {url: "http://a.example", auth: {oauth2: {token_url: "${{ inputs.api }}", client_id: a, client_secret: b}}}}
  login: {mcp: {url: "http://a.example", auth: {login: {http: {url: "${{ inputs.api }}"}, token: a}}}}
  helper: {mcp: {url: "http://a.example", auth: {login: {exec: {command: ["${{ inputs.api }}"]}, token: a}}}}
start: copy
nodes:
  copy: {set: {copied: "${{ inputs.api }}"}, next: [whole, domain, path, listed, state, fixed, item, program, argument, child, link]}
  link: {http: {service: crm, url: "${{ inputs.api }}"}, next: end}
  whole: {http: {url: "${{ inputs.api }}/x"}, next: end}
  domain: {http: {url: "https://${{ inputs.api }}.example/x"}, next: end}
  path: {http: {url: "https://a.example/${{ inputs.api }}"}, next: end}
  listed: {http: {url: "https://${{ inputs.region }}.example"}, next: end}
  state: {http: {url: "${{ state.copied }}"}, next: end}
  fixed: {http: {url: "${{ state.fixed }}/${{ inputs.api }}"}, next: end}
  item: {foreach: inputs.list, http: {url: "${{ item }}"}, next: end}
  program: {exec: {command: ["${{ inputs.api }}"]}, next: end}
  argument: {exec: {command: [echo, "${{ inputs.api }}"]}, next: end}
  child: {graph: {file: child.graph.yaml, inputs: {given: "${{ inputs.api }}", own: "http://a.example"}}, next: end}`),
		"child.graph.yaml": file(`
name: inner
inputs: {given: string, own: string}
start: [given, own]
nodes:
  given: {http: {url: "${{ inputs.given }}"}, next: end}
  own: {http: {url: "${{ inputs.own }}"}, next: end}`),
	}, "main.graph.yaml"))
	const want = "[{whole a URL's host} {domain a URL's host} {state a URL's host} {item a URL's host} {program a program} {token a URL's host} {login a URL's host} {helper a program} {gateway a URL's host} {inner/given a URL's host}]"
	if got := fmt.Sprint(openings(must(result.Plan()))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAModelChoosesTheInputsOfASubgraphTool(t *testing.T) {
	result := must(compiler.CompileFS(fstest.MapFS{
		"main.graph.yaml": {Data: []byte(`
name: main
providers: {p: {base_url: "http://a.example"}}
tools:
  fetch:
    parameters: {type: object, properties: {url: string}, required: [url]}
    graph: {file: child.graph.yaml, inputs: {url: "${{ args.url }}"}}
start: ask
nodes: {ask: {llm: {model: p/m, prompt: Go., tools: [fetch]}, next: end}}`)},
		"child.graph.yaml": {Data: []byte(`{name: inner, inputs: {url: string}, start: get, nodes: {get: {http: {url: "${{ inputs.url }}"}, next: end}}}`)},
	}, "main.graph.yaml"))
	if got := fmt.Sprint(openings(must(result.Plan()))); got != "[{inner/get a URL's host}]" {
		t.Error(got)
	}
}

func TestACallerMayChooseWhereAnAttachmentIsFetched(t *testing.T) {
	p := compile(`
name: main
inputs: {file: string, files: array}
providers: {p: {base_url: "http://a.example"}}
start: [bare, field, list, path, data]
nodes:
  bare: {llm: {model: p/m, prompt: Go., attachments: ["${{ inputs.file }}"]}, next: end}
  field: {llm: {model: p/m, prompt: Go., attachments: [{url: "${{ inputs.file }}"}]}, next: end}
  list: {llm: {model: p/m, prompt: Go., attachments: "${{ inputs.files }}"}, next: end}
  path: {llm: {model: p/m, prompt: Go., attachments: ["http://a.example/${{ inputs.file }}"]}, next: end}
  data: {llm: {model: p/m, prompt: Go., attachments: [{data: "${{ inputs.file }}", media_type: image/png}]}, next: end}`)
	if got := fmt.Sprint(openings(p)); got != "[{bare a URL's host} {field a URL's host} {list a URL's host}]" {
		t.Error(got)
	}
}
