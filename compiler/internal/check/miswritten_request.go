package check

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
)

// isJSONText reports whether a string is a JSON object or array once its expressions are filled in.
func isJSONText(value *dsl.Value) bool {
	text := strings.TrimSpace(outline(value))
	isObject, isArray := strings.HasPrefix(text, "{"), strings.HasPrefix(text, "[")
	return (isObject || isArray) && json.Valid([]byte(strings.ReplaceAll(text, hole, "1")))
}

func (a actionUse) isEncoded(value *dsl.Value) bool {
	sites := sitesIn(a.sites, value)
	return len(sites) == 1 && strings.TrimSpace(outline(value)) == hole && isCall(sites[0].term(), "toJSON")
}

func (p *pass) checkBody(a actionUse) {
	if stdin := a.args.Field("stdin"); isJSONText(stdin) {
		p.checkPasted(a, stdin, "stdin")
	}
	if a.kind != plan.HTTP {
		return
	}
	encoded, form, body := a.args.Field("json"), a.args.Field("form"), a.args.Field("body")
	declared := a.header("Content-Type")
	mediaType := strings.ToLower(outline(declared))
	method, _ := constantText(a.args.Field("method"))
	isSearch := strings.Contains(outline(a.args.Field("url")), "/_") // Elasticsearch reads the body of a GET
	p.checkComputedPaths(a)
	switch {
	case values.HasBody(a.args) && (method == "GET" || method == "HEAD") && !isSearch:
		p.report(a.args.Field("method").Span, "most servers ignore the body of a %s", method).help("give the values under `query`, or use POST")
	case isJSONText(encoded):
		p.report(encoded.Span, "`json` encodes its value, so this text is sent as one JSON string").help("write the fields as a YAML mapping under `json`, with no quotes around the whole")
	case a.isEncoded(encoded):
		p.report(encoded.Exprs[0].Span, "`json` encodes its value, so with `toJSON` it is sent as one JSON string").help("remove `toJSON`")
	case isJSONText(body) && p.checkPasted(a, body, "json"):
	case (isJSONText(body) || a.isEncoded(body)) && declared == nil && (a.args.Field("headers") == nil || !a.args.Field("headers").Whole):
		p.report(body.Span, "this JSON is sent as `text/plain`").help("give the value under `json`, or add a `Content-Type` header")
	case a.args.Field("files") != nil:
		if declared != nil && mediaType != "multipart/form-data" {
			p.report(declared.Span, "`files` are sent as `multipart/form-data`, whatever this header says").help("remove the header, or send one file as it is with `body_file`")
		}
	case form != nil && (strings.Contains(mediaType, "json") || strings.HasPrefix(mediaType, "multipart/")):
		p.report(declared.Span, "`form` is sent URL-encoded, which is not what this header says").help("remove the header, or give the body under `json` or `body`")
	case (encoded != nil || len(entries(body)) > 0) && (strings.Contains(mediaType, "urlencoded") || strings.HasPrefix(mediaType, "multipart/")):
		p.report(declared.Span, "the body is sent as JSON, which is not what this header says").help("give the fields under `form`, and remove the header")
	}
}

// checkComputedPaths reports a path whose fixed start leads out of the run's folder.
func (p *pass) checkComputedPaths(a actionUse) {
	for _, path := range a.sentFiles() {
		if text := outline(path); len(path.Exprs) > 0 && (strings.HasPrefix(text, "/") || strings.HasPrefix(text, "../")) {
			p.report(path.Span, "a computed path must lie in `run.dir`, and this one starts outside it").
				help("write the whole path out, or put the file in `run.dir` first")
		}
	}
}

// checkPasted reports a string that goes into JSON text without being encoded.
func (p *pass) checkPasted(a actionUse, value *dsl.Value, instead string) (reported bool) {
	literals, inQuotes := strings.Split(outline(value), hole), false
	for i, s := range sitesIn(a.sites, value) {
		inQuotes = inQuotes != ((strings.Count(literals[i], `"`)-strings.Count(literals[i], `\"`))%2 == 1)
		path := termPath(s.term())
		schema, _ := p.declaration(path)
		root, _, _ := strings.Cut(path, ".")
		isData := slices.Contains([]string{"inputs", "state", "item", "args"}, root) || path == "error.message"
		if isData && !isNarrowed(schema) && (p.isFreeText(s.term()) || s.Type != nil && s.Type.Allows("string")) && inQuotes {
			p.report(s.Expr.Span, "a quote or a line break in `%s` would break this JSON text", path).
				help("write the fields as a YAML mapping under `%s`, which encodes each value", instead)
			return true
		}
	}
	return false
}

var gluedScheme = pattern(`(?i)^(bearer|basic)(:|\x00)`)

func (p *pass) checkHeaders(a actionUse) {
	if value := a.header("Authorization"); value != nil {
		switch text := outline(value); {
		case gluedScheme().MatchString(text):
			p.report(value.Span, "the scheme of an `Authorization` header needs a space after it, and nothing else").help("write it as `Bearer ${{ secrets.NAME }}`")
		case strings.HasPrefix(text, "Basic ") && strings.Contains(text, ":"):
			p.report(value.Span, "`Basic` needs the name and the password in Base64").help("write `Basic ${{ toBase64(NAME + \":\" + PASSWORD) }}`")
		}
	}
	key := a.header("Idempotency-Key")
	if key == nil || a.node == nil || a.node.unparseable {
		return
	}
	perItem := func(s *Site) bool { return s.readsName("node") || s.readsName("item") || s.readsName("index") }
	switch {
	case isConstant(key):
		p.report(key.Span, "every run sends the same key, so the server takes all but the first for repeats").help("write `${{ node.key }}`")
	case a.node.Foreach != nil && !slices.ContainsFunc(sitesIn(a.sites, key), perItem):
		p.report(key.Span, "every item sends the same key, so the server takes all but the first for repeats").help("write `${{ node.key }}`, which differs for each item")
	}
}

var (
	// Most POSTs only read, or do no harm twice. These move money.
	movesMoney = pattern(`(?i)/(charges?|payments?|payment[_-]?intents?|refunds?|transfers?|payouts?|withdrawals?)/?$`)
	// Services differ in where they take the key, and in what they call it.
	namesRequestKey = pattern(`(?i)idempot|dedup|nonce|reference|unique|(request|transaction|external|batch|client)[_-]?(id|key|token)|^id$`)
)

// checkRepeatedPayment reports a payment that is sent again when its answer is lost, with nothing to mark it as a repeat.
func (p *pass) checkRepeatedPayment(a actionUse) {
	if a.kind != plan.HTTP || a.node == nil || p.flawed || !p.retriesUnanswered(a.node) {
		return
	}
	method, headers := a.args.Field("method"), a.args.Field("headers")
	hasBody := a.args.Field("json") != nil || a.args.Field("form") != nil || a.args.Field("body") != nil
	if method == nil && !hasBody || method != nil && method.Scalar != "POST" || !movesMoney().MatchString(outline(a.args.Field("url"))) {
		return
	}
	marked := slices.ContainsFunc(a.sites, func(s *Site) bool { return s.Scope.place == inAction && (s.readsName("node") || s.readsName("run")) })
	walkScalars("", a.args, func(key string, value *dsl.Value) {
		unseen := value.Whole && (value == headers || key == "json" || key == "form") || key == "body" // it may hold a key
		marked = marked || unseen || namesRequestKey().MatchString(key)
	})
	if !marked {
		p.report(a.node.Action.Kind.Span, "`%s` is retried when its answer is lost, and sends no idempotency key, so the money can move twice", a.node.name()).
			help("add the header `Idempotency-Key: ${{ node.key }}`, or what the service takes for it; otherwise write `retry: false`")
	}
}

// retriesUnanswered reports whether a node tries again after a request that the server may have acted on.
func (p *pass) retriesUnanswered(n *node) bool {
	own, shared := cmp.Or(n.Retry, p.tree.Defaults.Retry), cmp.Or(p.tree.Defaults.Retry, &dsl.Retry{})
	return own != nil && !own.Off && setting(own.MaxAttempts, shared.MaxAttempts, DefaultAttempts) != 1 &&
		slices.Contains(setting(own.Errors, shared.Errors, DefaultRetried()), "timeout")
}
