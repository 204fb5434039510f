// Package stamp writes into a picture what it was drawn from. Each version of
// Graphviz lays a graph out in its own way, so a picture's bytes cannot tell
// whether it is stale. Its stamp can, with no Graphviz at all.
package stamp

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Stamp says what a picture was drawn from.
type Stamp struct {
	// Digest is that of the DOT or Mermaid text.
	Digest string
	// Graph is the path of the graph from the picture's folder, with slashes. It may be empty.
	Graph string
}

// Digest gives the digest of a diagram's text.
func Digest(source []byte) string {
	sum := sha256.Sum256(source)
	return hex.EncodeToString(sum[:16])
}

const keyword = "graphc-diagram"

// A path is escaped down to characters that end no comment. In XML, `--` would.
var escapes = strings.NewReplacer("%2F", "/", "--", "-%2D")

// On gives a picture in one of the diagram's formats, with the stamp.
func (s Stamp) On(picture []byte, format string) []byte {
	text := "[" + strings.TrimSpace(s.Digest+" "+escapes.Replace(url.QueryEscape(s.Graph))) + "]"
	comment := keyword + " " + text
	switch format {
	case "png":
		return withTextChunk(picture, keyword+"\x00"+text)
	case "svg":
		comment = "<!-- " + comment + " -->"
	case "mermaid":
		comment = "%% " + comment
	default:
		comment = "// " + comment
	}
	return slices.Concat(picture, []byte(comment+"\n"))
}

// withTextChunk adds a tEXt chunk in front of the one that ends every PNG.
func withTextChunk(png []byte, text string) []byte {
	const lastChunk = 12
	body := []byte("tEXt" + text)
	chunk := binary.BigEndian.AppendUint32(nil, uint32(len(text))) //nolint:gosec // a digest and a path are short
	chunk = binary.BigEndian.AppendUint32(append(chunk, body...), crc32.ChecksumIEEE(body))
	end := max(len(png)-lastChunk, 0)
	return slices.Concat(png[:end], chunk, png[end:])
}

// Read finds a picture's stamp. It takes the last, since a graph's own text may look like one.
func Read(picture []byte) (s Stamp, found bool) {
	// The pattern is compiled here, so that other commands do not pay for it as they start.
	all := regexp.MustCompile(keyword+`[ \x00]\[([0-9a-f]{32}) ?([\w%+./~-]*)\]`).FindAllSubmatch(picture, -1)
	if len(all) == 0 {
		return s, false
	}
	last := all[len(all)-1]
	graph, err := url.QueryUnescape(string(last[2]))
	return Stamp{string(last[1]), graph}, err == nil
}
