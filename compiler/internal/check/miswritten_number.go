package check

import (
	"strconv"

	"github.com/graphc/graphc/dsl"
)

var (
	leadingZero  = pattern(`^0\d+$`)
	trailingZero = pattern(`^\d+\.\d+0$`)
	namesACode   = pattern(`(?i:(^|[_-])(zip|postal|postcode|zipcode|plz|code|phone|pin|account|sku|id|number))$|[a-z](Code|Id|Number)$`)
	namesVersion = pattern(`(?i)(version|release)$`)
)

// checkNumbers reports a code or a version under `json`, from which YAML drops a zero.
// Where only text can stand, as under `query`, a number is sent as it is written.
func (p *pass) checkNumbers(a actionUse) {
	walkScalars("", a.args.Field("json"), func(key string, value *dsl.Value) {
		if _, isText := value.Scalar.(string); isText {
			return
		}
		written := p.tree.Source.TextAt(value.Span)
		if leadingZero().MatchString(written) && namesACode().MatchString(key) ||
			trailingZero().MatchString(written) && namesVersion().MatchString(key) ||
			written == "2.0" && key == "jsonrpc" {
			p.report(value.Span, "YAML reads `%s` as a number, so it is not sent as it is written", written).
				help("put it in quotes").replace(value.Span, written, strconv.Quote(written))
		}
	})
}

// checkDefaults reports a default with no type, from which YAML drops a zero, and which is used only inside text.
func (p *pass) checkDefaults() {
	var paths []string
	asValue := map[string]bool{}
	for _, s := range p.sites {
		for _, read := range s.reads {
			if read.Name != "inputs" && read.Name != "state" {
				continue
			}
			if path := read.Name + "." + read.Field; s.value != nil && !s.value.Whole && termPath(s.term()) == path {
				paths = append(paths, path)
			} else {
				asValue[path] = asValue[path] || !namesVersion().MatchString(path)
			}
		}
	}
	for _, path := range paths { // a finding that stands twice is dropped later
		schema, byDefault := p.declaration(path)
		if byDefault == nil || schema["type"] != nil || asValue[path] {
			continue
		}
		if written := p.tree.Source.TextAt(byDefault.Span); leadingZero().MatchString(written) || trailingZero().MatchString(written) {
			p.report(byDefault.Span, "YAML reads `%s` as a number, so in text `%s` is not as it is written", written, path).
				help("put it in quotes, or add `type: number` if a number is meant").replace(byDefault.Span, written, strconv.Quote(written))
		}
	}
}
