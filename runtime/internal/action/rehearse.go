package action

// A scenario sends nothing, but its requests meet the same rules as real ones.
// It has no secrets, so a URL that is wrong only without them is let through.

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// Rehearsal is an `http` attempt that is not sent.
type Rehearsal struct {
	// URL is what `meta.url` would be, or `url` as it is written if that is not known.
	URL  any
	args map[string]any
}

// Rehearse gives a fault if the attempt would fail before it is sent, for the URL of
// a service's call or for a computed path that is not in the run's folder.
func Rehearse(a *sched.Attempt, folder string) (*Rehearsal, *event.Fault) {
	args, _ := a.Request.Value.(map[string]any)
	r := &Rehearsal{URL: args["url"], args: args}
	if settings := sched.Settings(a.Kind, args); settings != nil {
		if fault := r.addBase(settings["base_url"]); fault != nil {
			return nil, fault
		}
	}
	if request, refusal := newHTTPRequest(context.Background(), map[string]any{"url": r.URL, "query": args["query"]}); refusal == nil {
		request.URL.User = nil
		r.URL = request.URL.String()
	}
	name, files := "files", args["files"]
	if path, given := args["body_file"]; given {
		name, files = "body_file", map[string]any{"": path}
	}
	err := eachField(files, func(field, path string) (err error) {
		if !slices.Contains(a.LiteralFiles, field) {
			_, err = (&Run{Folder: folder}).wayInFolder(path)
		}
		return err
	})
	if err != nil {
		return nil, badArgument(name, "%v", err).fault
	}
	return r, nil
}

func (r *Rehearsal) addBase(baseURL any) *event.Fault {
	refuse := func(name string, value any, err error) *event.Fault {
		if text, _ := value.(string); strings.Contains(text, "${{") {
			return nil
		}
		return badArgument(name, "%v", err).fault
	}
	base, err := parseURL(baseURL)
	if err != nil {
		return refuse("base_url", baseURL, err)
	}
	target, err := serviceURL(base, r.args)
	if err != nil {
		return refuse("url", r.URL, err)
	}
	r.URL = target.String()
	return nil
}

// FailsOnRedirect reports whether the request fails if it is redirected with this status.
func (r *Rehearsal) FailsOnRedirect(status int) bool {
	body, _, _ := encodeBody(r.args) // one that cannot be encoded is not sent
	first := &http.Request{Method: sched.HTTPMethod(r.args), URL: &url.URL{}, ContentLength: int64(len(body))}
	next := &http.Request{Method: http.MethodGet, URL: first.URL, Response: &http.Response{StatusCode: status}}
	if first.Method == http.MethodHead {
		next.Method = http.MethodHead
	}
	_, moved := errors.AsType[*movedError](redirectsOf(r.args).check(next, []*http.Request{first}))
	return moved
}
