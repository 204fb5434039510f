package diagram

import (
	"bytes"
	"testing"
)

func TestAnMCPNodeShowsItsServerAndTool(t *testing.T) {
	drawn := render(t, compile(t, "../../examples/retrieval/retrieval.graph.yaml"), nil, "dot")
	if !bytes.Contains(drawn, []byte("mcp library.search")) {
		t.Errorf("got %s", drawn)
	}
}
