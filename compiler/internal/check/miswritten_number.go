package check

import (
	"strconv"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
)

var (
	leadingZero  = pattern(`^0\d+$`)
	trailingZero = pattern(`^\d+\.\d+0$`)
	wholeDecimal = pattern(`^\d+\.0$`)
	namesACode   = pattern(`(?i:(^|[_-])(zip|postal|postcode|zipcode|plz|code|phone|pin|account|sku|id|number))$|[a-z](Code|Id|Number)$`)
	namesVersion = pattern(`(?i)(version|release|jsonrpc)$`)
)

// checkNumbers reports a code or a version in a request, from which YAML drops a zero.
func (p *pass) checkNumbers(a actionUse) {
	if a.kind != plan.HTTP {
		return
	}
	for _, argument := range []string{"json", "query", "form"} {
		walkScalars("", a.args.Field(argument), func(key string, value *dsl.Value) {
			switch value.Scalar.(type) {
			case int, float64:
			default:
				return
			}
			written := p.tree.Source.TextAt(value.Span)
			wantsText := argument != "json" || key == "jsonrpc" // in JSON, 2.0 may well be meant as a number
			if leadingZero().MatchString(written) && namesACode().MatchString(key) ||
				(trailingZero().MatchString(written) || wantsText && wholeDecimal().MatchString(written)) && namesVersion().MatchString(key) {
				p.report(value.Span, "YAML reads `%s` as a number, so it is not sent as it is written", written).
					help("put it in quotes").replace(value.Span, written, strconv.Quote(written))
			}
		})
	}
}
