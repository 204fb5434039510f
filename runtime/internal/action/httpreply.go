package action

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// readBody makes a result of a reply's body, as `read` says. An error that is
// not a [cutOff] means that the reply came, and is of no use.
func (r *request) readBody(request *http.Request, response *http.Response) (any, error) {
	if err := unpack(response); err != nil {
		return nil, err
	}
	mode, _ := r.args["read"].(string)
	if mode == "file" {
		return r.download(request.URL, response)
	}
	limit := MaxPayload
	if mode == "base64" {
		limit = base64.StdEncoding.DecodedLen(MaxPayload)
	}
	body, err := io.ReadAll(io.LimitReader(bodyReader{response.Body}, int64(limit)+1))
	switch {
	case err != nil:
		return nil, err
	case len(body) > limit:
		return nil, tooLarge(limit)
	case mode == "base64":
		return string(r.run.Secrets.maskAndConvert(body, func(data []byte) []byte { return base64.StdEncoding.AppendEncode(nil, data) })), nil
	}
	result, err := r.readText(body, response.Header.Get("Content-Type"), mode)
	if packing := response.Header.Get("Content-Encoding"); err != nil && packing != "" && !strings.EqualFold(packing, "identity") {
		err = fmt.Errorf("the body has the Content-Encoding %q, which graphc cannot unpack, and %w", packing, err)
	}
	return result, err
}

func (r *request) readText(body []byte, contentType, mode string) (any, error) {
	text, ok := asUTF8(body, contentType, r.run.Secrets)
	switch {
	case len(text) > MaxPayload:
		return nil, tooLarge(MaxPayload)
	case !ok:
		return nil, fmt.Errorf("the body cannot be read in the charset of its byte order mark or its Content-Type, %q: take it with `read: file` or `read: base64`", contentType)
	case !utf8.Valid(text):
		return nil, fmt.Errorf("the body is not valid UTF-8, and its Content-Type, %q, names no other known charset: take it with `read: file` or `read: base64`", contentType)
	case mode == "text":
		return string(text), nil
	}
	return parseBody(text, mode == "json" || isJSONType(contentType), r.WantsText)
}

// unpack takes off the gzip that Go leaves on: one that was not asked for, or is called x-gzip.
func unpack(response *http.Response) error {
	packing := strings.ToLower(response.Header.Get("Content-Encoding"))
	if (packing != "gzip" && packing != "x-gzip") || response.StatusCode == http.StatusPartialContent {
		return nil
	}
	body := bufio.NewReader(response.Body)
	response.Body = io.NopCloser(body) // the caller closes the first one
	start, err := body.Peek(2)
	if string(start) != "\x1f\x8b" { // empty, as after HEAD, or wrongly labelled
		if errors.Is(err, io.EOF) {
			return nil
		}
		return readError(err)
	}
	unpacked, err := gzip.NewReader(body)
	if err != nil {
		return readError(err)
	}
	response.Body, response.ContentLength = unpacked, -1
	response.Header.Del("Content-Encoding")
	response.Header.Del("Content-Length")
	return nil
}

func tooLarge(limit int) error {
	return fmt.Errorf("the body is larger than the limit of %d MiB: take it with `read: file`", limit>>20)
}

// bodyReader tells a lost connection from a body that is damaged.
type bodyReader struct{ io.Reader }

func (b bodyReader) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	return n, readError(err)
}

func readError(err error) error {
	switch {
	case err == nil || err == io.EOF: //nolint:errorlint // a wrapped one is a lost connection
		return err
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum), errors.As(err, new(flate.CorruptInputError)):
		return fmt.Errorf("the body is not the gzip that it claims to be (%w): with `Accept-Encoding: identity`, one that is not packed is `read` as it is", err)
	}
	return cutOff{err}
}

// asUTF8 converts a body from the charset that its type or its byte order mark
// declares, and is not ok if that cannot read it. Any other body stays as it is,
// valid or not. So does JSON in UTF-8, which has no other charset by its standard.
func asUTF8(body []byte, contentType string, secrets *Secrets) (text []byte, ok bool) {
	convert := func(decoder transform.Transformer, data []byte) []byte {
		converted, _, _ := transform.Bytes(unicode.BOMOverride(decoder), data) // a decoder replaces what it cannot read
		return converted
	}
	_, parameters, _ := mime.ParseMediaType(contentType) // an unreadable type declares nothing
	declared, err := htmlindex.Get(parameters["charset"])
	if err != nil || declared == unicode.UTF8 || len(body) == 0 || (utf8.Valid(body) && json.Valid(body)) {
		text = convert(transform.Nop, body)
	} else {
		text = secrets.maskAndConvert(body, func(data []byte) []byte { return convert(declared.NewDecoder(), data) })
	}
	unchanged := bytes.HasSuffix(body, text)
	return text, unchanged || !bytes.Contains(text, []byte("\uFFFD"))
}

func isJSONType(contentType string) bool {
	mediaType, _, _ := mime.ParseMediaType(contentType) // an unreadable type is no JSON type
	return mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
}

// parseBody reads a body that must be JSON strictly. Many servers do not
// declare it, so any other body that is a JSON object or array is parsed too.
func parseBody(body []byte, mustBeJSON, wantsText bool) (any, error) {
	content := bytes.TrimSpace(body)
	if len(content) == 0 {
		return nil, nil
	}
	if mustBeJSON || (!wantsText && (content[0] == '{' || content[0] == '[')) {
		value, err := jsonvalue.Parse(body)
		if err == nil {
			return value, nil
		}
		if mustBeJSON {
			return nil, fmt.Errorf("the body is not the JSON that it should be (%w): take it with `read: text`", err)
		}
	}
	return string(body), nil
}

func headerFields(header http.Header) map[string]any {
	fields := make(map[string]any, len(header))
	for name, values := range header {
		fields[strings.ToLower(name)] = strings.ToValidUTF8(strings.Join(values, ", "), "�")
	}
	return fields
}
