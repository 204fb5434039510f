package dsl

import (
	"sort"
	"strings"
)

const ignoreWord = "graphc:ignore"

// ignores finds the `# graphc:ignore` comments in the text itself, because the
// decoder attaches comments to the wrong node in a file with CRLF.
func (r *reader) ignores() []Ignore {
	text := r.source.Text
	var found []Ignore
	nextContent := 0
	for at := 0; ; {
		n := strings.Index(text[at:], ignoreWord)
		if n < 0 {
			return found
		}
		hash := len(strings.TrimRight(text[:at+n], " \t")) - 1
		at += n + len(ignoreWord)
		if !r.startsComment(hash) || at < len(text) && !isSpace(text[at]) {
			continue
		}
		end := endOfLine(text, at)
		line := r.source.lineOf(hash)
		if r.contentOf(line).Start >= hash || text[r.contentOf(line).Start] == '#' {
			nextContent = skipBlank(text, max(end, nextContent))
			line = r.source.lineOf(nextContent)
		}
		rest := strings.TrimLeft(text[at:end], " \t")
		if rest == "" {
			r.misshapen(r.source.span(hash, at), "this comment does not say what to ignore", "write `# graphc:ignore CODE reason`")
			continue
		}
		codes, start := strings.Fields(rest + " .")[0], end-len(rest)
		reason := strings.TrimSpace(strings.TrimPrefix(rest, codes))
		for code := range strings.SplitSeq(strings.TrimSuffix(codes, ":"), ",") {
			if code != "" {
				found = append(found, Ignore{Name{code, r.source.span(start, min(start+len(code), end))}, reason, line, r.lastLineOf(line)})
			}
			start += len(code) + 1
		}
		at = end
	}
}

func (r *reader) startsComment(offset int) bool {
	text := r.source.Text
	if offset < 0 || text[offset] != '#' || offset > 0 && !isSpace(text[offset-1]) {
		return false
	}
	span, inString := r.proseAt(offset)
	// A comment may follow the `|` or `>` of a block scalar.
	return !inString || (text[span.Start] == '|' || text[span.Start] == '>') && r.source.lineOf(offset) == r.source.lineOf(span.Start)
}

// lastLineOf is the line on which a string that is open at the end of line ends.
func (r *reader) lastLineOf(line int) int {
	if span, ok := r.proseAt(r.source.lineSpan(line).End); ok {
		return r.source.lineOf(span.End)
	}
	return line
}

func (r *reader) proseAt(offset int) (Span, bool) {
	i := sort.Search(len(r.prose), func(i int) bool { return r.prose[i].End > offset })
	if i == len(r.prose) || r.prose[i].Start > offset {
		return Span{}, false
	}
	return r.prose[i], true
}
