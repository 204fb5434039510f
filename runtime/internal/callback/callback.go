// Package callback makes and reads the URLs that `callback()` gives.
//
// A token has three parts. The address is 128 random bits that find the run's
// mailbox. The ticket says which request gave the URL out: the scheduler works
// it out from the journal, so it is no secret. The signature, by the store's
// key, keeps whoever has one URL from making another, and lets a wrong token be
// refused without asking the store.
package callback

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"strings"
)

// Path stands between the public URL and a token.
const Path = "/v1/callbacks/"

// A token is letters and digits, which no format has to escape.
const (
	prefix          = "cb"
	addressLength   = len(prefix) + 32
	ticketLength    = 24
	signatureLength = 32
)

// NewAddress makes up the address of a mailbox.
func NewAddress() string { return prefix + hex.EncodeToString(random(16)) }

// Ticket names the URL that the request with a `node.key` has for a node.
func Ticket(key, node string) string {
	sum := sha256.Sum256([]byte(key + "\x00" + node))
	return hex.EncodeToString(sum[:ticketLength/2])
}

// Key signs tokens.
type Key []byte

// NewKey makes up a key.
func NewKey() Key { return random(32) }

func random(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // it never fails
	return data
}

// Token gives the same for the same address and ticket.
func (k Key) Token(address, ticket string) string {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(address + ticket))
	return address + ticket + hex.EncodeToString(mac.Sum(nil)[:signatureLength/2])
}

// WellFormed reports whether some key could have made the token.
func WellFormed(token string) bool {
	return len(token) == addressLength+ticketLength+signatureLength && strings.HasPrefix(token, prefix)
}

// Open returns the parts of a token that the key has made.
func (k Key) Open(token string) (address, ticket string, ok bool) {
	if !WellFormed(token) {
		return "", "", false
	}
	address, ticket = token[:addressLength], token[addressLength:addressLength+ticketLength]
	return address, ticket, hmac.Equal([]byte(token), []byte(k.Token(address, ticket)))
}

// RestOfToken is how much of the text after a secret belongs to it, if that
// secret is an address. So hiding one address hides all the tokens of a run.
func RestOfToken(secret, after string) int {
	if len(secret) != addressLength || !strings.HasPrefix(secret, prefix) {
		return 0
	}
	after = after[:min(len(after), ticketLength+signatureLength)]
	return len(after) - len(strings.TrimLeft(after, "0123456789abcdef"))
}

// ParsePublicURL reads where others reach a server. The path of the result has no
// slash at its end. An error never quotes the text, which may hold a password.
func ParsePublicURL(text string) (*url.URL, error) {
	text = strings.TrimRight(strings.TrimSpace(text), "/")
	public, err := url.Parse(text)
	switch {
	case text == "":
		return nil, errors.New("GRAPHC_PUBLIC_URL is not set: set it to where others reach `graphc serve`, such as https://graphc.example.com")
	case err != nil || (public.Scheme != "http" && public.Scheme != "https") || public.Hostname() == "" || strings.ContainsAny(text, " \"'"):
		return nil, errors.New("GRAPHC_PUBLIC_URL is not a URL such as https://graphc.example.com")
	case public.User != nil || strings.ContainsAny(text, "?#"):
		return nil, errors.New("GRAPHC_PUBLIC_URL may have a path, but no user, password, `?` or `#`")
	}
	return public, nil
}

// AnswerTo is an answer that only one open question may take. It is never kept for the next.
type AnswerTo struct {
	Question string // its id, or "" for any
	Value    any
}
