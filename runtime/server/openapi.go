package server

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

type object = map[string]any

//go:embed openapi.yaml
var openAPISource []byte

var openAPI = sync.OnceValue(func() (document object) {
	if err := yaml.Unmarshal(openAPISource, &document); err != nil {
		panic(err)
	}
	return document
})

func describedSchema(name string) object {
	return openAPI()["components"].(object)["schemas"].(object)[name].(object)
}

// bodySchemas are the document's own, so it cannot drift from what is accepted.
var bodySchemas = sync.OnceValue(func() map[string]*schema.Schema {
	compiled := map[string]*schema.Schema{}
	for _, name := range []string{"Start", "Resume", "Repair", "Stop", "Fork"} {
		var err error
		if compiled[name], err = schema.Compile(describedSchema(name)); err != nil {
			panic(err)
		}
	}
	return compiled
})

func (s *server) getOpenAPI(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, openAPI())
}

// body is a request's fields, which have passed their schema.
type body object

// readBody takes no body at all for an empty object.
func readBody(w http.ResponseWriter, r *http.Request, schemaName string) (body, error) {
	declared := r.Header.Get("Content-Type")
	if media, _, _ := mime.ParseMediaType(declared); media != "application/json" && (declared != "" || r.ContentLength != 0) {
		return nil, refuse(http.StatusUnsupportedMediaType, "unsupported_media_type", "send the body with `Content-Type: application/json`")
	}
	data, err := readAll(w, r)
	if err != nil {
		return nil, err
	}
	var value any = object{}
	if data = bytes.TrimPrefix(data, []byte("\uFEFF")); !utf8.Valid(data) {
		return nil, invalid("the body is not UTF-8")
	} else if len(bytes.TrimSpace(data)) > 0 {
		if value, err = jsonvalue.Parse(data); err != nil {
			return nil, invalid("the body is not JSON: %v", err)
		}
	}
	known := slices.Sorted(maps.Keys(describedSchema(schemaName)["properties"].(object)))
	given, _ := value.(object)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			return nil, invalid("the body has no field %.80q: it takes `%s`", name, strings.Join(known, "`, `"))
		}
	}
	if err := bodySchemas()[schemaName].Validate(value); err != nil {
		return nil, invalid("in the body: %v", err)
	}
	return value.(object), nil
}

func readAll(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "too_large", "a body is at most %d MiB", maxBody>>20)
	if r.ContentLength > maxBody {
		return nil, tooLarge
	}
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(patience)) // the read fails too, if this does
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, tooLarge
	case err != nil:
		return nil, invalid("the body did not arrive whole: %v", err)
	}
	return data, connection.SetReadDeadline(time.Time{}) // or it would end the wait for a run
}

func (b body) text(name string) string {
	text, _ := b[name].(string)
	return text
}

func (b body) number(name string) int {
	number, _ := b[name].(int)
	return number
}

func (b body) maxSteps() *int {
	if number, given := b["max_steps"].(int); given {
		return &number
	}
	return nil
}

func (b body) timeouts() (ofNodes, ofTools *time.Duration, err error) {
	if ofNodes, err = b.duration("timeout"); err != nil {
		return nil, nil, err
	}
	ofTools, err = b.duration("tool_timeout")
	return ofNodes, ofTools, err
}

func (b body) duration(name string) (*time.Duration, error) {
	value, given := b[name]
	if !given {
		return nil, nil
	}
	duration, err := time.ParseDuration(fmt.Sprint(value)) // it takes no number but 0
	if err != nil || duration < 0 {
		return nil, invalid("write `%s` with a unit, as \"30s\" or \"1h30m\", or as 0 for none", name)
	}
	return &duration, nil
}
