package action

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// callService makes the call of a service into a plain request, which goes through the service's access.
func (x *Executor) callService(ctx context.Context, r *request) reply {
	settings := sched.Settings(r.Kind, r.args)
	base, err := parseURL(settings["base_url"])
	if err != nil {
		return badArgument("base_url", "%v", err)
	}
	target, err := serviceURL(base, r.args)
	if err != nil {
		return badArgument("url", "%v", err)
	}
	headers, err := mergeHeaders(settings["headers"], r.args["headers"])
	if err != nil {
		return badArgument("headers", "%v", err)
	}
	var refusal *reply
	if r.access, refusal = x.newAccess(r, base); refusal != nil {
		return *refusal
	}
	r.args = maps.Clone(r.args)
	r.args["url"], r.args["headers"] = target.String(), headers
	return x.http(ctx, r)
}

// serviceURL is where a call with these arguments goes, without its `query`.
func serviceURL(base *url.URL, args map[string]any) (*url.URL, error) {
	target, err := resolve(base, args["url"], args[sched.ArgIsLink] == true)
	if err != nil {
		return nil, err
	}
	target.RawQuery = withBaseQuery(base.RawQuery, target, objectIn(args, "query"))
	return target, nil
}

// resolve adds a path to a service's base. A link may also be a whole URL of the same
// origin, or a path that has the base's own in it already, as services give them.
func resolve(base *url.URL, value any, isLink bool) (*url.URL, error) {
	text, ok := value.(string)
	if !ok {
		return nil, fmt.Errorf("it is %s, not a string", jsonvalue.Describe(value))
	}
	text = strings.TrimSpace(text)
	isPath := strings.HasPrefix(text, "/")
	switch {
	case isLink && strings.HasPrefix(text, "//"):
		text, isPath = base.Scheme+":"+text, false
	case isPath:
		text = (&url.URL{Scheme: base.Scheme, Host: base.Host}).String() + text
	case !strings.Contains(text, "://"):
		return nil, errors.New("it is neither a path that starts with `/` nor a whole URL")
	}
	target, err := parseURL(text)
	if err != nil {
		return nil, err
	}
	if !sameOrigin(base, target) {
		return nil, fmt.Errorf("it leads to %s://%s, and the service is at %s://%s", target.Scheme, target.Host, base.Scheme, base.Host)
	}
	path, prefix := target.EscapedPath(), strings.TrimRight(base.EscapedPath(), "/")
	if slices.ContainsFunc(strings.Split(path, "/"), isDotSegment) {
		return nil, errors.New("its path has `.` or `..` as a segment, which would lead to another resource")
	}
	if hasPrefix := strings.HasPrefix(path+"/", prefix+"/"); isPath && (!isLink || !hasPrefix) {
		target.Path, target.RawPath = strings.TrimRight(base.Path, "/")+target.Path, prefix+path
	}
	target.User = base.User
	return target, nil
}

func isDotSegment(segment string) bool {
	segment = strings.ReplaceAll(strings.ToLower(segment), "%2e", ".")
	return segment == "." || segment == ".."
}

// withBaseQuery puts the parameters of `base_url` before a call's, but for those that the call has too.
func withBaseQuery(baseQuery string, target *url.URL, query map[string]any) string {
	own := target.Query()
	pairs := slices.DeleteFunc(strings.Split(baseQuery, "&"), func(pair string) bool {
		escaped, _, _ := strings.Cut(pair, "=")
		name, _ := url.QueryUnescape(escaped) // a broken name is no other's
		return pair == "" || own.Has(name) || query[name] != nil
	})
	if target.RawQuery != "" {
		pairs = append(pairs, target.RawQuery)
	}
	return strings.Join(pairs, "&")
}

// mergeHeaders lets each of the later ones replace that of the same name, in any case.
func mergeHeaders(earlier, later any) (map[string]any, error) {
	header := http.Header{}
	if err := errors.Join(setHeaders(header, earlier), setHeaders(header, later)); err != nil {
		return nil, err
	}
	merged := make(map[string]any, len(header))
	for name, values := range header {
		list := make([]any, len(values))
		for i, value := range values {
			list[i] = value
		}
		merged[name] = list
	}
	return merged, nil
}
