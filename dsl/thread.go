package dsl

import "github.com/graphc/graphc/dsl/internal/language"

func (p *parser) thread(f Field) {
	thread := &Thread{Key: f.Key}
	p.graph.Thread = thread
	for _, field := range p.fields(f, language.Thread) {
		if field.Key.Text == "id" {
			thread.ID = p.threadID(field)
			continue
		}
		var complete bool
		if thread.Keys, complete = p.words(field, "[messages]"); complete && len(thread.Keys) == 0 {
			p.misshapen(field.Value.Span, "this thread carries no keys", "name the state keys that the next run starts with, or remove `thread`")
		}
	}
}

func (p *parser) threadID(f Field) *Value {
	_, isWhole := f.Value.Scalar.(int)
	if text, _ := f.Value.text(); text == "" && !isWhole {
		p.wrong(f, "text or a whole number", "write fixed text such as `nightly`, or a template such as `${{ inputs.chat }}`")
	}
	p.template(f.Value)
	return f.Value
}
