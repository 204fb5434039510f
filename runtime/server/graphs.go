package server

// The routes that tell of the served graphs.

import (
	"maps"
	"net/http"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
)

type graphInfo struct {
	Name           string       `json:"name"`
	Description    string       `json:"description"`
	Inputs         []plan.Input `json:"inputs"`
	StartsPrograms bool         `json:"starts_programs"`
	Plan           *plan.Plan   `json:"plan,omitempty"`
}

func describe(p *plan.Plan) graphInfo {
	g := p.Main()
	return graphInfo{Name: g.Name, Description: g.Description, Inputs: append([]plan.Input{}, g.Inputs...), StartsPrograms: p.StartsPrograms()}
}

// entry gives the graph that a request names, even if it has no plan.
func (s *server) entry(r *http.Request) (*entry, error) {
	if e := s.served()[r.PathValue("name")]; e != nil {
		return e, nil
	}
	return nil, refuse(http.StatusNotFound, "graph_not_found", "no graph named %.140q is served", r.PathValue("name"))
}

// graph gives the plan that a new run of the request's graph gets.
func (s *server) graph(r *http.Request) (*plan.Plan, error) {
	e, err := s.entry(r)
	if err != nil {
		return nil, err
	}
	if e.plan == nil {
		return nil, noPlan(e)
	}
	return e.plan, nil
}

func noPlan(e *entry) error {
	return refuse(http.StatusUnprocessableEntity, event.InvalidGraph, "`%s` has errors, and no earlier plan to run", e.name)
}

func (s *server) listGraphs(w http.ResponseWriter, _ *http.Request) error {
	graphs := []graphInfo{}
	for _, e := range s.served().sorted() {
		if e.plan != nil {
			graphs = append(graphs, describe(e.plan))
		}
	}
	return writeJSON(w, http.StatusOK, map[string][]graphInfo{"graphs": graphs})
}

func (c catalog) sorted() []*entry {
	entries := make([]*entry, 0, len(c))
	for _, name := range slices.Sorted(maps.Keys(c)) {
		entries = append(entries, c[name])
	}
	return entries
}

func (s *server) getGraph(w http.ResponseWriter, r *http.Request) error {
	p, err := s.graph(r)
	if err != nil {
		return err
	}
	info := describe(p)
	info.Plan = p
	return writeJSON(w, http.StatusOK, info)
}

func (s *server) drawGraph(w http.ResponseWriter, r *http.Request) error {
	p, err := s.graph(r)
	if err != nil {
		return err
	}
	return s.draw(w, r, p, nil)
}

// graphRow is a graph in the viewer's list.
type graphRow struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	File        string `json:"file"`
	PlanHash    string `json:"plan_hash"`
	Errors      int    `json:"errors"`
	Warnings    int    `json:"warnings"`
}

func (s *server) rowOf(e *entry) graphRow {
	row := graphRow{Name: e.name, PlanHash: e.hash, Errors: e.errors, Warnings: e.warnings}
	if e.plan != nil {
		row.Description = e.plan.Main().Description
	}
	if !s.Production {
		row.File = e.file
	}
	return row
}

func (s *server) listGraphRows(w http.ResponseWriter, _ *http.Request) error {
	rows := []graphRow{}
	for _, e := range s.served().sorted() {
		rows = append(rows, s.rowOf(e))
	}
	return writeJSON(w, http.StatusOK, map[string][]graphRow{"graphs": rows})
}

type graphPage struct {
	graphRow
	// Refusal says why this server will not start the graph.
	Refusal     string       `json:"refusal"`
	Inputs      []plan.Input `json:"inputs"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

func (s *server) getGraphPage(w http.ResponseWriter, r *http.Request) error {
	e, err := s.entry(r)
	if err != nil {
		return err
	}
	page := graphPage{graphRow: s.rowOf(e), Inputs: []plan.Input{}, Diagnostics: []diagnostic{}}
	for _, d := range e.diagnostics {
		if s.Production { // a message may quote the file, or name a path
			d = diagnostic{Severity: d.Severity, Code: d.Code, Message: "the server's log has the details"}
		}
		page.Diagnostics = append(page.Diagnostics, d)
	}
	refusal := noPlan(e)
	if e.plan != nil {
		page.Inputs, refusal = describe(e.plan).Inputs, s.mayRun(e.plan)
	}
	if refusal != nil {
		page.Refusal = refusal.Error()
	}
	return writeJSON(w, http.StatusOK, page)
}

// getFaults gives the words of `graphc faults`. A page asks for them once for each plan.
func (s *server) getFaults(w http.ResponseWriter, r *http.Request) error {
	e, err := s.entry(r)
	if err != nil {
		return err
	}
	if e.plan == nil {
		return noPlan(e)
	}
	return writeJSON(w, http.StatusOK, e.faults())
}
