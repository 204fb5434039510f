package plan

import "fmt"

// ReadsRunDir reports whether an expression of the graph names `run.dir`.
func (g *Graph) ReadsRunDir() bool { return g.hasExpression(reads("run", "dir")) }

// FolderUse says, for a message, why a run of the plan needs a folder of its own.
// It is empty if it needs none.
func (p *Plan) FolderUse() string {
	isComputed := func(template any) bool { return inTemplate(template, func(string) bool { return true }) }
	for _, g := range p.Graphs {
		var use string
		g.hasAction(func(a Action, _ place) bool {
			switch {
			case a.Kind != HTTP:
			case a.Args["read"] == "file":
				use = "`read: file`"
			case isComputed(a.Args["body_file"]):
				use = "a computed `body_file`"
			case isComputed(a.Args["files"]):
				use = "computed `files`"
			}
			return use != ""
		})
		if use == "" && g.ReadsRunDir() {
			use = "`run.dir`"
		}
		if use != "" {
			return fmt.Sprintf("`%s` uses %s", g.Name, use)
		}
	}
	return ""
}
