package action

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// newHTTPRequest builds a request from an `http` action's arguments, or the reply that refuses them.
func newHTTPRequest(ctx context.Context, args map[string]any) (*http.Request, *reply) {
	refuse := func(name string, err error) (*http.Request, *reply) {
		got := badArgument(name, "%v", err)
		return nil, &got
	}
	target, err := parseURL(args["url"])
	if err != nil {
		return refuse("url", err)
	}
	query, err := encodeFields(args["query"])
	if err != nil {
		return refuse("query", err)
	}
	if target.RawQuery != "" && query != "" {
		target.RawQuery += "&"
	}
	// A space typed into a literal query would break the request line.
	target.RawQuery = strings.ReplaceAll(target.RawQuery, " ", "%20") + query
	body, contentType, err := encodeBody(args)
	if err != nil {
		return refuse("form", err)
	}
	request, err := http.NewRequestWithContext(ctx, sched.HTTPMethod(args), target.String(), bytes.NewReader(body))
	if err != nil {
		return refuse("method", err)
	}
	request.Header.Set("User-Agent", "graphc")
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	if err := setHeaders(request.Header, args["headers"]); err != nil {
		return refuse("headers", err)
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	return request, nil
}

func parseURL(value any) (*url.URL, error) {
	text, ok := value.(string)
	if !ok {
		return nil, fmt.Errorf("it is %s, not a string", jsonvalue.Describe(value))
	}
	target, err := url.Parse(strings.TrimSpace(text))
	if quoting := (*url.Error)(nil); errors.As(err, &quoting) {
		reason, _, _ := strings.Cut(quoting.Err.Error(), ` "`) // what it quotes may be a piece of a secret
		return nil, fmt.Errorf("%q is not a URL: %s", text, reason)
	}
	if (target.Scheme != "http" && target.Scheme != "https") || target.Host == "" {
		return nil, fmt.Errorf("%q does not start with http:// or https:// and a host", text)
	}
	return target, nil
}

// eachField visits an object's fields in order, once for each item of an array,
// and leaves out nil.
func eachField(value any, visit func(name, text string) error) error {
	fields, ok := value.(map[string]any)
	if !ok && value != nil {
		return fmt.Errorf("it is %s, not an object", jsonvalue.Describe(value))
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		items, isArray := fields[name].([]any)
		if !isArray {
			items = []any{fields[name]}
		}
		for _, item := range items {
			if item == nil {
				continue
			}
			if err := visit(name, jsonvalue.Text(item)); err != nil {
				return err
			}
		}
	}
	return nil
}

func encodeFields(value any) (string, error) {
	values := url.Values{}
	err := eachField(value, func(name, text string) error {
		values.Add(name, text)
		return nil
	})
	return values.Encode(), err
}

func setHeaders(header http.Header, value any) error {
	given := http.Header{}
	err := eachField(value, func(name, text string) error {
		text = strings.TrimSpace(text)
		if !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("%q is not a header's name", name)
		}
		if !httpguts.ValidHeaderFieldValue(text) {
			return fmt.Errorf("the value of %s has a line break or another control character", name)
		}
		given.Add(name, text)
		return nil
	})
	// Go asks for gzip by itself, and unpacks it only if this header is left to it.
	if !strings.EqualFold(given.Get("Accept-Encoding"), "identity") {
		given.Del("Accept-Encoding")
	}
	maps.Copy(header, given)
	return err
}

// encodeBody gives no content type if there is no body.
func encodeBody(args map[string]any) (body []byte, contentType string, err error) {
	if form, ok := args["form"]; ok {
		text, err := encodeFields(form)
		return []byte(text), "application/x-www-form-urlencoded", err
	}
	value, isJSON := args["json"]
	if !isJSON {
		if value = args["body"]; value == nil {
			return nil, "", nil
		}
		if text, ok := value.(string); ok {
			return []byte(text), "text/plain; charset=utf-8", nil
		}
	}
	body, err = jsonvalue.Encode(value)
	return body, "application/json", err
}
