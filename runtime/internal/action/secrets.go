package action

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const mask = "***"

// Secrets are a run's secrets and the means to hide them. It is safe for concurrent use.
type Secrets struct {
	byName map[string]string

	mu    sync.Mutex // held while learning
	known []string
	masks atomic.Pointer[masks] // nil while there is nothing to hide
}

type masks struct {
	forms  []string
	inData *strings.Replacer
	// inMessages hides the parts of a URL too. In data they may be honest text, such as a relative link.
	inMessages *strings.Replacer
}

// ReadSecrets looks up every declared secret. An empty one counts as missing,
// since that is what CI systems give for a secret that was never set.
func ReadSecrets(names []string, lookup func(name string) string) (*Secrets, *event.Error) {
	s := &Secrets{byName: make(map[string]string, len(names))}
	var missing []string
	for _, name := range names {
		value := lookup(name)
		if value == "" {
			missing = append(missing, "`"+name+"`")
		}
		s.byName[name] = value
		s.Learn(value)
	}
	if len(missing) > 0 {
		return nil, &event.Error{Code: event.InvalidInput, Message: fmt.Sprintf("a secret is not set in the environment: %s", strings.Join(missing, ", "))}
	}
	return s, nil
}

// Learn hides value from now on. It is for a secret that a run comes by, such
// as a token. Learning a value again costs little.
func (s *Secrets) Learn(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value == "" || slices.Contains(s.known, value) {
		return
	}
	s.known = append(s.known, value)
	var forms, parts []string
	for _, value := range s.known {
		forms = append(forms, spellings(value)...)
		forms = append(forms, spellings(strings.TrimSpace(value))...) // headers and `exec` trim it
		for _, part := range urlParts(value) {
			parts = append(parts, spellings(part)...)
		}
	}
	forms = longestFirst(forms)
	s.masks.Store(&masks{forms: forms, inData: newMasker(forms), inMessages: newMasker(longestFirst(append(parts, forms...)))})
}

func (s *Secrets) none() bool { return s == nil || s.masks.Load() == nil }

// longestFirst lets a secret that begins with another be masked whole.
func longestFirst(forms []string) []string {
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.Compact(forms)
}

func newMasker(forms []string) *strings.Replacer {
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, mask)
	}
	return strings.NewReplacer(pairs...)
}

// urlParts are what a message may quote of a secret that is a URL, such as a
// webhook's. Short parts, like `/v1`, are no credentials.
func urlParts(secret string) []string {
	const shortest = 8
	u, err := url.Parse(strings.TrimSpace(secret))
	if err != nil {
		return nil
	}
	password, _ := u.User.Password()
	parts := []string{cmp.Or(password, u.User.Username()), u.RawQuery}
	for _, path := range []string{withoutCredentials(u), u.Path, u.EscapedPath()} {
		parts = append(parts, strings.TrimRight(path, "/"))
	}
	for _, values := range u.Query() {
		parts = append(parts, values...)
	}
	return slices.DeleteFunc(parts, func(part string) bool { return len(part) < shortest })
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

// Mask hides the secrets in a message.
func (s *Secrets) Mask(text string) string {
	if s.none() {
		return text
	}
	return s.masks.Load().inMessages.Replace(text)
}

// maskPiece masks text that more will follow, and holds back an end that may be the start of a secret.
func (s *Secrets) maskPiece(text string) (shown, held string) {
	if s.none() {
		return text, ""
	}
	text = s.masks.Load().inData.Replace(text)
	for cut := max(len(text)-len(s.masks.Load().forms[0]), 0); cut < len(text); cut++ {
		if slices.ContainsFunc(s.masks.Load().forms, func(form string) bool { return strings.HasPrefix(form, text[cut:]) }) {
			return text[:cut], text[cut:]
		}
	}
	return text, ""
}

// ownWords are the words that graphc puts around an action's data. They tell
// nothing, and masking a short secret inside one would lose what it holds.
var ownWords = []string{
	"status", "headers", "stderr", "usage", "prompt_tokens", "completion_tokens", "total_tokens",
	"role", "assistant", "content", "tool_calls", "id", "type", "function", "name", "arguments", "description", "parameters",
	chat.ReasoningText, chat.ReasoningDetails, chat.CallExtra,
}

func (s *Secrets) maskText(text string) string {
	if masked := s.masks.Load().inData.Replace(text); masked != text && !slices.Contains(ownWords, text) {
		return masked
	}
	return text
}

// maskValue hides the secrets in a JSON value, in its keys and numbers too.
func (s *Secrets) maskValue(value any) any {
	if s.none() {
		return value
	}
	switch v := value.(type) {
	case string:
		return s.maskText(v)
	case int:
		if s.maskText(strconv.Itoa(v)) == mask {
			return mask
		}
	case []any:
		masked := make([]any, len(v))
		for i, item := range v {
			masked[i] = s.maskValue(item)
		}
		return masked
	case map[string]any:
		masked := make(map[string]any, len(v))
		for key, field := range v {
			masked[s.maskText(key)] = s.maskValue(field)
		}
		return masked
	}
	return value
}

func (s *Secrets) maskFault(fault *event.Fault) *event.Fault {
	masked := *fault
	masked.Message = clip(s.Mask(fault.Message))
	if !s.none() && fault.Err != nil {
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
