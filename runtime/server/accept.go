package server

import (
	"cmp"
	"mime"
	"net/http"
	"strconv"
	"strings"
)

// wantsStream reports whether a client prefers server-sent events to JSON. Of
// two that it likes equally, the first that it names wins.
func wantsStream(r *http.Request) bool {
	best, stream := 0.0, false
	for offer := range strings.SplitSeq(strings.Join(r.Header.Values("Accept"), ","), ",") {
		media, params, _ := mime.ParseMediaType(offer)
		weight, _ := strconv.ParseFloat(cmp.Or(params["q"], "1"), 64) // one that is malformed counts as 0
		if (media == "text/event-stream" || media == "application/json") && weight > best {
			best, stream = weight, media == "text/event-stream"
		}
	}
	return stream
}

// streamJob answers with the events of a run that launch starts or continues,
// from the one after a number. It listens first, so that it misses no token.
func (s *server) streamJob(w http.ResponseWriter, r *http.Request, id string, after int64, launch func() (*job, error)) error {
	l, leave, err := s.listen(id, ownBacklog)
	if err != nil {
		return err
	}
	defer leave()
	j, err := launch()
	if err == nil {
		err = j.refusal()
	}
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/runs/"+id)
	(&follower{server: s, w: w, id: id, sent: after}).serve(w, r, l)
	return nil
}
