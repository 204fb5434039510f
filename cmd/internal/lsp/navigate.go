package lsp

import "path/filepath"

// definition leads from a name to its declaration, and from a path to its file.
func (d *document) definition(p *params) (*location, error) {
	if m, ok := d.mentionAt(p.Position); ok {
		if declared, ok := d.declaration(m.symbol); ok {
			return &location{d.uri, d.rangeOf(declared.span)}, nil
		}
		if name, ok := declaredIn(d.wholeTree(), m.symbol); ok {
			return d.locationOf(name), nil
		}
	}
	offset := d.offset(p.Position)
	if named := d.schemaAt(offset); named != nil {
		return d.locationOf(named.Name), nil
	}
	if file := d.fileAt(offset); file != "" {
		return &location{URI: d.workspace.uriOf(file)}, nil
	}
	for _, file := range subgraphFiles(d.tree()) {
		if touches(file.Span, offset) {
			if name, ok := file.Scalar.(string); ok {
				return &location{URI: d.workspace.uriOf(filepath.Join(filepath.Dir(d.path), filepath.FromSlash(name)))}, nil
			}
		}
	}
	return nil, nil
}

func (d *document) references(p *params) ([]location, error) {
	found := []location{}
	if at, ok := d.mentionAt(p.Position); ok {
		for _, m := range placesOf(at.symbol, d.mentions()) {
			if m.role != declares || p.Context.IncludeDeclaration {
				found = append(found, location{d.uri, d.rangeOf(m.span)})
			}
		}
	}
	return found, nil
}
