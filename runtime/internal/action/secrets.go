package action

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Secrets are a run's secrets and the means to hide them. It is safe for concurrent use.
type Secrets struct {
	byName map[string]string

	mu    sync.Mutex // held while learning
	known map[string]bool
	masks atomic.Pointer[masks] // nil while there is nothing to hide
}

type masks struct {
	inData masker
	// inMessages hides the parts of a URL too. In data they may be honest text, such as a relative link.
	inMessages masker
}

// ReadSecrets looks up every declared secret. An empty one counts as missing,
// since that is what CI systems give for a secret that was never set.
func ReadSecrets(names []string, lookup func(name string) string) (*Secrets, *event.Error) {
	if len(names) == 0 {
		return new(Secrets), nil
	}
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
		return nil, &event.Error{Code: event.InvalidInput, Message: secretsMissing + strings.Join(missing, ", ")}
	}
	return s, nil
}

// Learn hides value from now on. It is for a secret that a run comes by, such
// as a token. Learning a value again costs little.
func (s *Secrets) Learn(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value == "" || s.known[value] {
		return
	}
	if s.known == nil {
		s.known = map[string]bool{}
	}
	s.known[value] = true
	whole := append(forms(value), forms(strings.TrimSpace(value))...) // headers and `exec` trim it
	var parts []string
	for _, part := range urlParts(value) {
		parts = append(parts, forms(part)...)
	}
	before := cmp.Or(s.masks.Load(), &masks{})
	s.masks.Store(&masks{inData: union(before.inData, whole), inMessages: union(before.inMessages, whole, parts)})
}

func (s *Secrets) none() bool { return s == nil || s.masks.Load() == nil }

func union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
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

// forms are the texts as which a secret may come back, before any escapes that a [masker] sees through.
func forms(secret string) []string {
	if secret == "" {
		return nil
	}
	quoted := strconv.Quote(secret) // as Go's errors have it
	asUnicode := string([]rune(secret))
	// Many servers take the bytes of a header for Latin-1.
	asLatin1, _ := charmap.ISO8859_1.NewDecoder().String(secret) // every byte is a character
	// Without its last zero byte, the UTF-16 of Latin text is found in either byte order.
	asUTF16, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(asUnicode) // it is valid text
	forms := []string{secret, strings.ReplaceAll(secret, " ", "+"), quoted[1 : len(quoted)-1], asUnicode, asLatin1, strings.TrimSuffix(asUTF16, "\x00")}
	for _, alphabet := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := alphabet.EncodeToString([]byte(secret))
		forms = append(forms, whole)
		const shortest = 9 // parts of a shorter one would match by chance
		if len(secret) < shortest {
			continue
		}
		forms = append(forms, strings.TrimRight(whole, "="))
		// Inside longer base64, as in basic authentication, a secret has one of three alignments.
		for before := range 3 {
			text := alphabet.EncodeToString(append(make([]byte, before), secret...))
			forms = append(forms, text[(before*8+5)/6:(before+len(secret))*8/6]) // the digits that hold nothing else
		}
	}
	return forms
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
	return s.masks.Load().inMessages.hide(text)
}

// maskAndConvert first hides those secrets in data that the conversion would change.
// The others are left to be masked in the result, since a mask may break JSON.
func (s *Secrets) maskAndConvert(data []byte, convert func([]byte) []byte) []byte {
	if s.none() {
		return convert(data)
	}
	changed := slices.DeleteFunc(slices.Clone(s.masks.Load().inData), func(form string) bool {
		return string(convert([]byte(form))) == form
	})
	return convert([]byte(changed.hide(string(data))))
}

// maskPiece masks a text that comes in pieces. Unless this is the last, it holds
// back an end that may be the start of a secret, to be put before the next.
func (s *Secrets) maskPiece(text string, last bool) (shown, held string) {
	switch {
	case s.none():
		return text, ""
	case last:
		return s.masks.Load().inData.hide(text), ""
	}
	return s.masks.Load().inData.hidePiece(text)
}

// ownWords are the words that graphc puts around an action's data. They tell
// nothing, and masking a short secret inside one would lose what it holds.
var ownWords = []string{
	"status", "headers", "stderr", "url", "path", "bytes", "sha256", "usage", "prompt_tokens", "completion_tokens", "total_tokens",
	"role", "assistant", "content", "tool_calls", "id", "type", "function", "name", "arguments", "description", "parameters",
	chat.ReasoningText, chat.ReasoningDetails, chat.CallExtra,
}

func (s *Secrets) maskText(text string) string {
	if masked := s.masks.Load().inData.hide(text); masked != text && !slices.Contains(ownWords, text) {
		return masked
	}
	return text
}

// MaskValue hides the secrets in a JSON value from outside that no action has brought.
func (s *Secrets) MaskValue(value any) any { return s.maskValue(value) }

// maskValue hides the secrets in a JSON value, in its keys and numbers too.
func (s *Secrets) maskValue(value any) any {
	if s.none() {
		return value
	}
	switch v := value.(type) {
	case string:
		return s.maskText(v)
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
	if digits, whole := jsonvalue.Digits(value); whole && s.maskText(digits) == mask {
		return mask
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
