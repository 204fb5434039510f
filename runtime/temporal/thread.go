package temporal

import (
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
)

func refuseThread(p *plan.Plan) *event.Error {
	if g := p.Main(); g.Thread != nil {
		return admit.NoThreads(g.Name, "needs a store that runs share, and Temporal has none: run it with graphc")
	}
	return nil
}
