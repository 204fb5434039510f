package server

// The routes behind viewer/form.js. They change nothing: the viewer takes the value to the API.

import (
	"net/http"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/server/internal/form"
)

func (s *server) inputsForm(w http.ResponseWriter, r *http.Request) error {
	p, err := s.graph(r)
	if err != nil {
		return err
	}
	return serveForm(w, r, form.ForInputs(p.Main().Inputs))
}

func (s *server) answerForm(w http.ResponseWriter, r *http.Request) error {
	p, err := s.planOf(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	if r.URL.Query().Get("approval") == "true" {
		return serveForm(w, r, form.ForApproval())
	}
	path := r.URL.Query().Get("node")
	node := questionAt(p, p.Main(), path)
	if node == nil {
		return refuse(http.StatusNotFound, "not_found", "the run's graph has no question %.200q", path)
	}
	return serveForm(w, r, form.ForAnswer(node.Returns))
}

// questionAt finds an `interrupt` by its path, which leads through subgraphs and tools. It gives nil if there is none.
func questionAt(p *plan.Plan, g *plan.Graph, path string) *plan.Node {
	name, rest, goesOn := strings.Cut(path, "/")
	at := slices.IndexFunc(g.Nodes, func(n plan.Node) bool { return n.Name == name && n.Action != nil })
	if at < 0 {
		return nil
	}
	node := &g.Nodes[at]
	switch {
	case !goesOn && node.Action.Kind == plan.Interrupt:
		return node
	case node.Action.Kind == plan.Subgraph:
		return questionAt(p, p.Graphs[node.Action.Graph], rest)
	}
	name, rest, _ = strings.Cut(rest, "/")
	for _, tool := range g.ToolsOf(node) {
		if tool.Name == name && tool.Action.Kind == plan.Subgraph {
			return questionAt(p, p.Graphs[tool.Action.Graph], rest)
		}
	}
	return nil
}

// serveForm answers with the fields as HTML, or with the value as JSON once they are filled in well.
func serveForm(w http.ResponseWriter, r *http.Request, f *form.Form) error {
	var p form.Page
	if r.Method != http.MethodPost {
		p.AddForm(f.Blank())
		writeHTML(w, http.StatusOK, &p)
		return nil
	}
	data, err := readAll(w, r)
	if err != nil {
		return err
	}
	filled, err := f.Submit(data)
	if err != nil {
		return invalid("%v", err)
	}
	if filled.Done {
		return writeJSON(w, http.StatusOK, filled.Value)
	}
	p.AddForm(filled)
	writeHTML(w, http.StatusOK, &p)
	return nil
}

func writeHTML(w http.ResponseWriter, status int, p *form.Page) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(p.String())) // nobody is left to tell
}
