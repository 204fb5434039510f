package action

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const mask = "***"

// Secrets are a run's secrets and the means to hide them. Nil has none.
type Secrets struct {
	byName map[string]string
	forms  []string
	masker *strings.Replacer
}

// ReadSecrets looks up every declared secret. An empty one counts as missing,
// since that is what CI systems give for a secret that was never set.
func ReadSecrets(names []string, lookup func(name string) string) (*Secrets, *event.Error) {
	if len(names) == 0 {
		return nil, nil
	}
	s := &Secrets{byName: make(map[string]string, len(names))}
	var missing, forms []string
	for _, name := range names {
		value := lookup(name)
		if value == "" {
			missing = append(missing, "`"+name+"`")
		}
		s.byName[name] = value
		forms = append(forms, spellings(value)...)
		forms = append(forms, spellings(strings.TrimSpace(value))...) // headers and `exec` trim it
	}
	if len(missing) > 0 {
		return nil, &event.Error{Code: event.InvalidInput, Message: fmt.Sprintf("a secret is not set in the environment: %s", strings.Join(missing, ", "))}
	}
	// The longest first, so that a secret that begins with another is masked whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	var pairs []string
	s.forms = slices.Compact(forms)
	for _, form := range s.forms {
		pairs = append(pairs, form, mask)
	}
	s.masker = strings.NewReplacer(pairs...)
	return s, nil
}

// spellings are the forms in which a secret may come back.
func spellings(secret string) []string {
	if secret == "" {
		return nil
	}
	unquoted := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	query := url.QueryEscape(secret)
	encoded, _ := jsonvalue.Encode(secret) // a string always encodes
	asJSON := unquoted(string(encoded))
	forms := []string{
		secret, query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(secret), (&url.URL{Path: secret}).EscapedPath(),
		unquoted(strconv.Quote(secret)), asJSON, strings.ReplaceAll(asJSON, "/", `\/`),
		strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`).Replace(asJSON),
	}
	// Inside longer base64, as in basic authentication, a secret has one of
	// three alignments. Short ones would match by chance.
	const shortest = 9
	for before := 0; before < 3 && len(secret) >= shortest; before++ {
		text := base64.StdEncoding.EncodeToString(append(make([]byte, before), secret...))
		forms = append(forms, text[(before*8+5)/6:(before+len(secret))*8/6]) // the digits that hold nothing else
	}
	return append(forms, base64.StdEncoding.EncodeToString([]byte(secret)))
}

func (s *Secrets) values() map[string]string {
	if s == nil {
		return nil
	}
	return s.byName
}

// Mask hides the secrets in text.
func (s *Secrets) Mask(text string) string {
	if s == nil {
		return text
	}
	return s.masker.Replace(text)
}

// maskPiece masks text that more will follow, and holds back an end that may be the start of a secret.
func (s *Secrets) maskPiece(text string) (shown, held string) {
	if s == nil {
		return text, ""
	}
	text = s.Mask(text)
	for cut := max(len(text)-len(s.forms[0]), 0); cut < len(text); cut++ {
		if slices.ContainsFunc(s.forms, func(form string) bool { return strings.HasPrefix(form, text[cut:]) }) {
			return text[:cut], text[cut:]
		}
	}
	return text, ""
}

// MaskValue hides the secrets in a JSON value, in its keys and numbers too.
func (s *Secrets) MaskValue(value any) any {
	if s == nil {
		return value
	}
	switch v := value.(type) {
	case string:
		return s.Mask(v)
	case int:
		if s.Mask(strconv.Itoa(v)) == mask {
			return mask
		}
	case []any:
		masked := make([]any, len(v))
		for i, item := range v {
			masked[i] = s.MaskValue(item)
		}
		return masked
	case map[string]any:
		masked := make(map[string]any, len(v))
		for key, field := range v {
			masked[s.Mask(key)] = s.MaskValue(field)
		}
		return masked
	}
	return value
}

func (s *Secrets) maskFault(fault *event.Fault) *event.Fault {
	masked := *fault
	masked.Message = clip(s.Mask(fault.Message))
	if s != nil && fault.Err != nil {
		if text := s.Mask(fault.Err.Error()); text != fault.Err.Error() {
			masked.Err = &maskedError{text, fault.Err}
		}
	}
	return &masked
}

// maskedError still answers errors.Is and errors.As for the error behind it.
type maskedError struct {
	text string
	err  error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.err }
