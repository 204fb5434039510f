package check

import (
	"slices"
	"strings"
	"unicode"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

var plainSecret = Check{
	Code:     "plain-secret",
	Severity: diag.Warning,
	Summary:  "A credential is written in the file, or a secret is sent where others can read it.",
	Reason: "The file is shared, and its text is stored with every run. So are the values of `env`, and what a model answers, which may repeat a secret " +
		"from its prompt. A value counts as a credential by its form, or by the name that it stands under; a placeholder such as " +
		"`ollama` or `changeme` does not. No message shows the value, or its line.",
	Bad: `name: lookup
start: fetch
nodes:
  fetch:
    http:
      url: https://example.com/company
      headers:
        Authorization: Bearer 4f9c2b7e81d05a63
    next: end
`,
	Good: `name: lookup
secrets: [API_KEY]
start: fetch
nodes:
  fetch:
    http:
      url: https://example.com/company
      headers:
        Authorization: Bearer ${{ secrets.API_KEY }}
    next: end
`,
	run: checkPlainSecrets,
}

var (
	credentialName = pattern(`(?i)(api.?key|(access|secret|private|subscription|license|app|auth|master|signing|routing).?key|token|secret|password|passwd|[_-]pass|[_-]pwd|authorization|^bearer|^cookie|[_-]auth)$`)
	harmlessName   = pattern(`(?i)page|next|continu|sync|cursor|public|publishable|stop|start|end_|eos|bos|pad|idempot|request|client.?token|^routing_?key`)
	issuedKey      = pattern(`\b(sk-[\w-]{20,}|[sr]k_live_\w{10,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[abp]-[\w-]{16,}|AKIA[A-Z0-9]{16}|AIza[\w-]{30,}|` +
		`eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}|hooks\.slack\.com/services/\w+/\w+/\w{16,})|PRIVATE KEY-----\s+[A-Za-z0-9+/]{20}`)
	userInfo    = pattern(`[a-z]://[^\s/:@]*:([^\s/@]+)@`)
	namedValue  = pattern(`([\w-]+)(?:=|: )((?:Bearer |Basic |[Tt]oken )?[^\s&"';]+)`)
	authScheme  = pattern(`(?i)^(bearer|basic|token|bot|apikey) +`)
	placeholder = pattern(`(?i)example|placeholder|dummy|fake|sample|change.?me|replace|your|not.?(needed|used|required|a.?real)|no.?key|unused|redacted|todo|xxxx|\*\*\*|\.\.\.|^(test|demo|mock|dev|local)([_-]|$)|^sk-(1234|local|test)\b`)
	// A variable's name, a path, a URL or a template says where a credential is.
	reference = pattern(`^[A-Z]+[0-9]?(_[A-Z]+[0-9]*)+$|^[/.~<{%$]|://|^(secrets|inputs|state|env|result|args)\.|\$[{A-Z]|\x00|\s|^arn:|^\w+(/[a-z0-9_-]+)+$|\.(json|pem|txt|key)$`)
)

func checkPlainSecrets(p *pass) {
	visit := func(key string, value *dsl.Value) {
		if holdsCredential(key, value) {
			p.report(value.Span, "a credential is written in the file, which is stored with every run").
				help("list a name under `secrets`, write `${{ secrets.NAME }}` where it is needed, and replace the credential if the file was shared")
		}
	}
	for _, in := range slices.Concat(p.tree.Inputs, p.tree.Env) {
		walkStrings(in.Name.Text, in.Default, visit)
	}
	for _, key := range p.tree.State {
		walkStrings(key.Name.Text, key.Default, visit)
	}
	for _, settings := range p.accessSettings() {
		walkStrings("", settings, visit)
		p.checkAuthSent(settings)
		p.checkCredentialSources(settings)
	}
	for a := range p.actionsInUse() {
		walkStrings("", a.args, visit)
		command := items(a.args.Field("command"))
		for i := 1; i < len(command); i++ {
			flag := outline(command[i-1])
			if flag == "-u" || flag == "--user" {
				flag = "--user-password"
			}
			if strings.HasPrefix(flag, "--") && !strings.Contains(flag, "=") && (flag != "--user-password" || namesUserAndPassword(command[i])) {
				visit(flag, command[i])
			}
		}
		p.checkSecretsSent(a)
		p.checkAuthSent(a.args)
	}
	for _, n := range p.nodes {
		for _, write := range n.Set {
			walkStrings(write.Key.Text, write.Value, visit)
		}
	}
}

// namesUserAndPassword tells curl's `-u ada:s3cret` from Docker's `-u 1000:1000`.
func namesUserAndPassword(word *dsl.Value) bool {
	user, password, _ := strings.Cut(outline(word), ":")
	return password != user && isCredential("password", password)
}

func holdsCredential(key string, value *dsl.Value) bool {
	const shortest = 6
	text := outline(value)
	if isCredential(key, text) {
		return true
	}
	// The literals of an expression count too, as in `secrets.KEY ?? "..."`.
	if written, _ := value.Scalar.(string); len(written) >= 20 && hasLongWord(written) {
		if found := issuedKey().FindString(written); strings.ContainsAny(found, "0123456789") && !placeholder().MatchString(found) || strings.HasPrefix(found, "PRIVATE") {
			return true
		}
	}
	if len(text) < shortest {
		return false
	}
	if strings.Contains(text, "@") {
		if found := userInfo().FindStringSubmatch(text); found != nil && isCredential("password", found[1]) {
			return true
		}
	}
	return (strings.Contains(text, "=") || strings.Contains(text, ": ")) &&
		slices.ContainsFunc(namedValue().FindAllStringSubmatch(text, -1), func(found []string) bool {
			return isCredential(found[1], found[2]) && strings.ContainsAny(found[2], "0123456789")
		})
}

// hasLongWord spares most text the search for an issued key, each of which has a long run without a break.
func hasLongWord(text string) bool {
	const long = 16
	run := 0
	for _, char := range text {
		if run++; !isWordChar(char) && char != '-' {
			run = 0
		}
		if run >= long {
			return true
		}
	}
	return false
}

// isCredential reports whether a text, under this name, is likely a real credential.
func isCredential(name, text string) bool {
	if len(text) < 6 || name == "command" || !credentialName().MatchString(name) || harmlessName().MatchString(name) {
		return false
	}
	text = authScheme().ReplaceAllString(strings.TrimSpace(text), "")
	if placeholder().MatchString(text) || reference().MatchString(text) || !strings.ContainsFunc(text, unicode.IsLetter) {
		return false
	}
	hasDigit := strings.ContainsAny(text, "0123456789")
	if strings.Contains(strings.ToLower(name), "pass") { // people choose these, so they can be short
		return hasDigit || len(text) >= 12 || strings.ContainsAny(text, "!#@^&")
	}
	isMixed := text != strings.ToLower(text) && text != strings.ToUpper(text)
	return hasDigit && len(text) >= 10 || isMixed && len(text) >= 20
}

var publicPlainHTTP = pattern(`(?i)^http://[\w.-]+\.(com|org|net|io|ai|co)(/|\?|$)`)

// checkEncrypted is for a URL that is sent a credential.
func (p *pass) checkEncrypted(url *dsl.Value) {
	if publicPlainHTTP().MatchString(outline(url)) && !strings.Contains(outline(url), "internal") {
		p.report(url.Span, "this request has a secret in it, and is not encrypted").help("use `https://`").replace(url.Span, "http://", "https://")
	}
}

// checkAuthSent looks at the addresses that get the credentials of an `auth`.
func (p *pass) checkAuthSent(settings *dsl.Value) {
	if auth := settings.Field("auth"); auth != nil {
		p.checkEncrypted(settings.Field("base_url"))
		p.checkEncrypted(auth.Field("oauth2").Field("token_url"))
		p.checkEncrypted(auth.Field("login").Field("http").Field("url"))
	}
}

// checkSecretsSent reports a declared secret in a prompt, or in a request that is not encrypted.
func (p *pass) checkSecretsSent(a actionUse) {
	first := slices.IndexFunc(a.sites, func(s *Site) bool { return s.readsName("secrets") && !s.leaksSecrets() })
	if first < 0 {
		return
	}
	p.checkEncrypted(a.args.Field("url"))
	if a.kind != plan.LLM {
		return
	}
	for _, name := range []string{"system", "prompt", "messages"} {
		walkStrings(name, a.args.Field(name), func(_ string, value *dsl.Value) {
			for _, s := range sitesIn(a.sites, value) {
				if s.readsName("secrets") {
					p.report(s.Expr.Span, "the model and its provider are given this secret, and may pass it on").help("use it in the arguments of a tool, which the model does not see")
				}
			}
		})
	}
}
