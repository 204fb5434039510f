package check

import (
	"strings"

	"github.com/graphc/graphc/dsl/expression"
)

// HideCredentials gives a text that stands under a key, with `***` for each credential
// that `plain-secret` would find in it.
func HideCredentials(key, text string) string {
	const hidden = "***"
	if key == "-u" || key == "--user" {
		key = "password"
	}
	if isCredential(key, text) || strings.Contains(text, "PRIVATE KEY-----") && issuedKey().MatchString(text) {
		return hidden
	}
	if hasLongWord(text) {
		text = issuedKey().ReplaceAllString(text, hidden)
	}
	parts, err := expression.Split(text)
	if err != nil {
		parts = []expression.Part{{End: len(text)}}
	}
	var found []string
	for _, part := range parts {
		literal := text[part.Start:part.End]
		if part.IsExpr || !strings.ContainsAny(literal, ":=") {
			continue
		}
		for _, match := range userInfo().FindAllStringSubmatch(literal, -1) {
			if isCredential("password", match[1]) {
				found = append(found, match[1], hidden)
			}
		}
		for _, match := range namedValue().FindAllStringSubmatch(literal, -1) {
			if isCredential(match[1], match[2]) && strings.ContainsAny(match[2], "0123456789") {
				found = append(found, match[2], hidden)
			}
		}
	}
	if found == nil {
		return text
	}
	return strings.NewReplacer(found...).Replace(text)
}
