package action

import (
	"encoding/base64"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"unicode/utf16"
)

func knowing(values ...string) *Secrets {
	s := &Secrets{}
	for _, value := range values {
		s.Learn(value)
	}
	return s
}

// respell escapes what must be escaped, and any other character by chance.
func respell(random *rand.Rand, text string) string {
	var out strings.Builder
	way := random.IntN(3)
	asJSON, asHTML := way == 0, way == 1
	short := map[rune]string{'"': `\"`, '\\': `\\`, '/': `\/`, '\n': `\n`, '\t': `\t`}
	for _, char := range text {
		digits := []string{"x", "X"}[random.IntN(2)]
		switch {
		case asJSON && short[char] != "" && random.IntN(2) == 0:
			out.WriteString(short[char])
		case asJSON && (strings.ContainsRune("\"\\\n\t", char) || random.IntN(3) == 0):
			for _, unit := range utf16.Encode([]rune{char}) {
				fmt.Fprintf(&out, `\u%04`+digits, unit)
			}
		case asHTML && strings.ContainsRune(`&"`, char) && random.IntN(2) == 0:
			out.WriteString(html.EscapeString(string(char)))
		case asHTML && (char == '&' || random.IntN(3) == 0):
			fmt.Fprintf(&out, []string{"&#%d;", "&#x%" + digits + ";"}[random.IntN(2)], char)
		case !asJSON && !asHTML && (char == '%' || random.IntN(3) == 0):
			for _, b := range []byte(string(char)) {
				fmt.Fprintf(&out, "%%%02"+digits, b)
			}
		default:
			out.WriteRune(char)
		}
	}
	return out.String()
}

func TestEverySpellingIsMaskedWholeAndInPieces(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("abnu0492&;+=/\\\"% \n\té€😀")
	for range 3000 {
		secret := []rune{'k'}
		for range 8 + random.IntN(8) {
			secret = append(secret, alphabet[random.IntN(len(alphabet))])
		}
		spelled := string(secret) + "z"
		s := knowing(spelled)
		for range random.IntN(maxLayers + 1) {
			spelled = respell(random, spelled)
		}
		const before, between, after = `50% \u00e9\n(`, ") %20 (", `) C:\`
		text, want := before+spelled+between+spelled+after, before+mask+between+mask+after
		if got := s.Mask(text); got != want {
			t.Fatalf("%q in %s gives %s", string(secret), text, got)
		}
		var got, shown, held string
		for rest := text; rest != ""; got += shown {
			size := min(1+random.IntN(12), len(rest))
			shown, held = s.maskPiece(held+rest[:size], size == len(rest))
			rest = rest[size:]
		}
		if got != want {
			t.Fatalf("%q in pieces of %s gives %s", string(secret), text, got)
		}
	}
}

func TestSpellingsThatServicesUse(t *testing.T) {
	const secret = "p+ss é/w=rd?>>"
	s := knowing(secret, secret+"-longer")
	for _, spelled := range []string{
		`p\u002Bss \u00e9\/w\u003drd?\u003E\u003E`, `p\\u002bss é\\\/w=rd?>>`, url.QueryEscape(secret), url.QueryEscape(url.QueryEscape(secret)),
		url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(secret))), secret + "-longer",
		base64.URLEncoding.EncodeToString([]byte(secret)), base64.RawURLEncoding.EncodeToString([]byte(secret + "-longer")),
		"p&#43;ss &eacute;&sol;w&#x3D;rd?&gt;&gt;", `p+ss \u00c3\u00a9/w=rd?>>`,
	} {
		if got := s.Mask("<" + spelled + ">"); got != "<***>" {
			t.Errorf("%s gives %s", spelled, got)
		}
	}
	for _, other := range []string{`p\u002Css é/w=rd?>>`, `\ud83d \ud83d\u0041 \u12 %4 %zz \`, "%", "&", "&;", "&nGt; &#; R&D"} {
		if got := s.Mask(other); got != other {
			t.Errorf("%s became %s", other, got)
		}
	}
}

func TestAStreamHoldsBackLittle(t *testing.T) {
	s := knowing("sk-secret")
	for piece, most := range map[string]int{"word ": 0, `\`: 1 << maxLayers, "%25": 3 * maxLayers, "sk-": 3, "&a": 2 * maxLayers} {
		held := ""
		for range 200 {
			if _, held = s.maskPiece(held+piece, false); len(held) > most {
				t.Fatalf("after many of %q, it holds back %q", piece, held)
			}
		}
	}
}

func BenchmarkMask(b *testing.B) {
	s := knowing("sk-0123456789abcdef+/=")
	for name, unit := range map[string]string{"plain": "some plain words", "JSON": `\u0441\u043b \n"`, "nested": `\\\\\\\\%25252541`} {
		for _, size := range []int{1 << 16, 1 << 22} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					s.Mask(text)
				}
			})
		}
	}
}
