package rules

import "github.com/graphc/graphc/dsl"

// proveAfter finds the guarded actors that can act before one of the earlier ones has succeeded.
func (c *Compilation) proveAfter(guarded, earlier Selection) []Finding {
	return unproved(guarded, "comes after "+earlier.Text)
}

// proveThen finds the guarded actors that can succeed without one of the later ones starting.
func (c *Compilation) proveThen(guarded, later Selection) []Finding {
	return unproved(guarded, "is followed by "+later.Text)
}

// proveOnlyIf finds the guarded actors that can act while a condition does not hold.
func (c *Compilation) proveOnlyIf(guarded Selection, condition *dsl.Expr) []Finding {
	return unproved(guarded, "acts only if `"+condition.Text+"`")
}

func unproved(guarded Selection, claim string) (findings []Finding) {
	for _, a := range guarded.Actors {
		findings = append(findings, Finding{Actor: a, Why: "nothing proves that `" + a.Name.Text + "` " + claim})
	}
	return findings
}
