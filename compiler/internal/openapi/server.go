package openapi

import (
	"slices"
	"strings"
)

// A server is an address that the document's paths are added to.
type server struct {
	host   string
	prefix []string
}

// addServers reads those of the document, a path or an operation.
func (d *Document) addServers(owner *node) {
	const most = 32
	var found []server
	if base := owner.get("basePath"); base != nil {
		found = append(found, server{owner.get("host").text(), split(base.text())})
	}
	for _, written := range owner.get("servers").list() {
		var defaults []string
		for _, name := range written.get("variables").names() {
			defaults = append(defaults, "{"+name+"}", written.get("variables").get(name).get("default").text())
		}
		found = append(found, serverAt(strings.NewReplacer(defaults...).Replace(written.get("url").text())))
	}
	for _, s := range found {
		isKnown := slices.ContainsFunc(d.servers, func(known server) bool { return known.host == s.host && slices.Equal(known.prefix, s.prefix) })
		if !isKnown && len(d.servers) < most {
			d.servers = append(d.servers, s)
		}
	}
}

func serverAt(url string) server {
	url = withoutQuery(url)
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url = rest
	}
	host, path, _ := strings.Cut(url, "/")
	return server{host, split(path)}
}

// readings lists the paths of the document that a call may mean, the likeliest first.
//
// With the server `/api/v1`, the document's `/pets` is `/pets` under the base `/api/v1`,
// and `/v1/pets` under `/api`. A base may also hold the start of the document's path, or
// be a proxy with a prefix of its own, or be computed, and so end anywhere in `/api/v1`.
func (d *Document) readings(base, url string) [][]string {
	const longestBase = 16
	at, given := serverAt(base), split(withoutQuery(url))
	whole := slices.Concat(at.prefix, given)
	var readings [][]string
	add := func(reading []string) {
		if !slices.ContainsFunc(readings, func(known []string) bool { return slices.Equal(known, reading) }) {
			readings = append(readings, reading)
		}
	}
	for _, s := range d.servers {
		for start := range s.prefix {
			if rest := s.prefix[start:]; (start == 0 || strings.Contains(at.host, Hole)) && startsWith(whole, rest) {
				add(whole[len(rest):])
			}
		}
	}
	for start := max(len(at.prefix)-longestBase, 0); start <= len(at.prefix); start++ {
		add(whole[start:])
	}
	return readings
}

func startsWith(segments, prefix []string) bool {
	return len(segments) >= len(prefix) && slices.Equal(segments[:len(prefix)], prefix)
}

// MissingPrefix gives the prefix that all paths have on the base's host, if a call has left it out.
func (d *Document) MissingPrefix(base, url string) string {
	at, missing := serverAt(base), ""
	for _, s := range d.servers {
		if s.host != at.host || len(at.prefix) > 0 {
			continue
		}
		if startsWith(split(withoutQuery(url)), s.prefix) {
			return ""
		}
		if missing == "" {
			missing = "/" + strings.Join(s.prefix, "/")
		}
	}
	return missing
}
