// Package progress shows a run live on a terminal: what is running, retrying
// and falling back.
package progress

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime/event"
)

const (
	redrawEvery = 100 * time.Millisecond
	maxRows     = 12
)

// A Display draws on its own clock, so a slow terminal never holds up a run.
type Display struct {
	screen  *os.File
	drawn   int // rows on the screen that the next drawing replaces
	closing chan struct{}
	drawing sync.WaitGroup

	mu    sync.Mutex
	board board
}

// Start begins to draw on a terminal. Nothing else may write there until Close.
func Start(screen *os.File) *Display {
	d := &Display{screen: screen, closing: make(chan struct{}), board: board{Painter: terminal.PainterFor(screen)}}
	d.drawing.Go(func() {
		ticker := time.NewTicker(redrawEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				d.draw(true)
			case <-d.closing:
				d.draw(false)
				return
			}
		}
	})
	return d
}

// Record takes the next event of the run.
func (d *Display) Record(e event.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.board.record(e)
}

// Close prints the rest of the log, and removes the live rows.
func (d *Display) Close() {
	close(d.closing)
	d.drawing.Wait()
}

func (d *Display) draw(live bool) {
	width, height, err := term.GetSize(int(d.screen.Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	var rows []string
	d.mu.Lock()
	log := d.board.log
	d.board.log = nil
	if live {
		rows = d.board.rows(time.Now(), width, min(maxRows, max(height-1, 1)))
	}
	d.mu.Unlock()

	var out strings.Builder
	if d.drawn > 0 {
		fmt.Fprintf(&out, "\r\x1b[%dA\x1b[J", d.drawn) // up to the first row, and erase from there
	}
	for _, line := range append(log, rows...) {
		out.WriteString(line + "\n")
	}
	d.drawn = len(rows)
	fmt.Fprint(d.screen, out.String())
}
