package action

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"encoding/base64"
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
		return base64.StdEncoding.EncodeToString(body), nil
	}
	contentType := response.Header.Get("Content-Type")
	switch body = asUTF8(body, contentType); {
	case len(body) > MaxPayload:
		return nil, tooLarge(MaxPayload)
	case !utf8.Valid(body):
		return nil, fmt.Errorf("the body is not valid UTF-8, and its Content-Type, %q, names no other known charset: take it with `read: file` or `read: base64`", contentType)
	case mode == "text":
		return string(body), nil
	}
	return parseBody(body, mode == "json" || isJSONType(contentType), r.WantsText)
}

func tooLarge(limit int) error {
	return fmt.Errorf("the body is larger than the limit of %d MiB: take it with `read: file`", limit>>20)
}

// bodyReader tells a lost connection from a body that is damaged.
type bodyReader struct{ io.Reader }

func (b bodyReader) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	switch {
	case err == nil || err == io.EOF:
		return n, err
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum), errors.As(err, new(flate.CorruptInputError)):
		return n, fmt.Errorf("the body is not the gzip that it claims to be (%w): send `Accept-Encoding: identity` to `read` it as it is", err)
	}
	return n, cutOff{err}
}

// asUTF8 converts a body from the charset that its type or its byte order mark
// declares. Any other body stays as it is, valid or not.
func asUTF8(body []byte, contentType string) []byte {
	var decoder transform.Transformer = transform.Nop
	_, parameters, _ := mime.ParseMediaType(contentType) // an unreadable type declares nothing
	if declared, err := htmlindex.Get(parameters["charset"]); err == nil && declared != unicode.UTF8 {
		decoder = declared.NewDecoder()
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(decoder), body) // a decoder replaces what it cannot read
	return text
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
