package changes

// Whatever comes from a graph or a file's name stands in a code span or a fenced block.
// There GitHub makes no link, HTML, emoji or mention of it.

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/graphc/graphc/cmd/internal/faults"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/diff"
)

// maxComment is GitHub's limit, in characters. It is held in bytes, which are never fewer.
const maxComment = 65_536

// marker lets a job find its earlier comment, and replace it.
const marker = "<!-- graphc diff -->\n"

// Markdown gives the report as a comment for a pull request. If it is too long, the diagrams go
// first, then the lightest changes, and then the last graphs. It says what it leaves out.
func (r *Report) Markdown(ctx context.Context) []byte {
	const room = maxComment - 1000 // the rest is for the first and last lines
	graphs := r.worthTelling()
	sections, size := make([]string, len(graphs)), 0
	all := math.MaxInt
	// Each row has the most changes to show of each kind.
	for _, most := range [][]int{{all, all, all, all}, {all, all, 50, 50}, {all, all, 10, 10}, {50, 50, 3, 0}, {10, 10, 0, 0}, {3, 3, 0, 0}} {
		size = 0
		for i, g := range graphs {
			sections[i] = g.markdown(most)
			size += len(sections[i])
		}
		if size <= room {
			break
		}
	}
	out := bytes.NewBufferString(marker + "### What this change means\n\n" + r.summary() + ".\n")
	if len(r.Errors) > 0 {
		fmt.Fprintf(out, "\n**Not everything was compared:** %s\n", codeSpan(r.Errors[0].Error()))
		size += out.Len()
	}
	undrawn := 0
	for i, g := range graphs {
		if out.Len()+len(sections[i]) > room {
			fmt.Fprintf(out, "\n%s would not fit this comment. `graphc diff` lists them all.\n", terminal.Count(len(graphs)-i, "more graph"))
			break
		}
		out.WriteString(sections[i])
		if !g.isWorthDrawing() {
			continue
		}
		if block := g.mermaid(ctx, room-size); block != "" {
			out.WriteString(block)
			size += len(block)
		} else {
			undrawn++
		}
	}
	if undrawn > 0 {
		fmt.Fprintf(out, "\n%s would not fit this comment. `graphc diff -o` draws them all.\n", terminal.Count(undrawn, "diagram"))
	}
	return out.Bytes()
}

func (g *Graph) markdown(most []int) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n#### %s: %s\n", codeSpan(g.File), g.headline(codeSpan))
	for _, problem := range g.problems(codeSpan) {
		fmt.Fprintf(&out, "\n%s\n", problem)
	}
	for i, kind := range kinds {
		changes := g.changesOf(kind.Kind)
		if len(changes) == 0 {
			continue
		}
		fmt.Fprintf(&out, "\n**%s**\n\n", kind.heading)
		for _, c := range changes[:min(len(changes), most[i])] {
			out.WriteString(listItem(c))
		}
		if len(changes) > most[i] {
			fmt.Fprintf(&out, "- … %d left out, which `graphc diff` lists\n", len(changes)-most[i])
		}
	}
	return out.String()
}

// ownWords matches text that Markdown and GitHub leave alone.
var ownWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Za-z0-9 ,;()'…]|: |:$)*$`) })

// sentence does not trust the backticks alone, since a condition in a path may hold some of its own.
func sentence(text string) string {
	parts := strings.Split(text, "`")
	for i, part := range parts {
		if i%2 == 1 || !ownWords().MatchString(part) {
			parts[i] = codeSpan(part)
		}
	}
	return strings.Join(parts, "")
}

func listItem(c diff.Change) string {
	values, fits := inline(c, codeSpan)
	item := "- " + sentence(c.Message) + values
	for i, step := range c.Path {
		item += fmt.Sprintf("\n  %d. %s", i+1, sentence(step))
	}
	if block := lineDiff(c); !fits && block != nil {
		item += strings.ReplaceAll("\n"+fenced("diff", strings.Join(block, "\n")), "\n", "\n  ")
	}
	return item + "\n"
}

// codeSpan cuts text that no reader would finish.
func codeSpan(text string) string {
	const most = 400
	if utf8.RuneCountInString(text) > most {
		text = string([]rune(text)[:most]) + "…"
	}
	return faults.CodeSpan(cmp.Or(text, " "))
}

func fenced(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + text + "\n" + fence
}

// mermaid gives "" for a diagram that takes more than room, or that Mermaid would refuse.
func (g *Graph) mermaid(ctx context.Context, room int) string {
	const smallest = 200
	if room < smallest {
		return ""
	}
	picture, err := g.Draw(ctx, "mermaid")
	block := "\n" + fenced("mermaid", strings.TrimSpace(string(picture))) + "\n"
	if err != nil || len(block) > room {
		return ""
	}
	return block
}
