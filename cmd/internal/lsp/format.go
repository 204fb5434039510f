package lsp

import (
	"fmt"

	"github.com/graphc/graphc/cmd/internal/format"
	"github.com/graphc/graphc/dsl"
)

// format lays the text out as `graphc fmt` does, whatever the editor's settings.
func (d *document) format(*params) ([]textEdit, error) {
	text := d.source.Text
	formatted, _, problems := format.Source(d.path, []byte(text))
	switch {
	case len(problems) > 0:
		return nil, fmt.Errorf("not formatted, because of line %d: %s", problems[0].Line, problems[0].Message)
	case string(formatted) == text:
		return []textEdit{}, nil
	}
	return []textEdit{{d.rangeOf(dsl.Span{End: len(text)}), string(formatted)}}, nil
}
