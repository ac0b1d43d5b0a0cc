package term

import (
	"fmt"
	"io"
	"time"
)

// heartbeat is the longest silence in a log. Some CI systems end a job that prints nothing.
const heartbeat = time.Minute

// A Progress reports on a wait. It prints only what has changed, and on a terminal
// keeps one more line, which it redraws, below that.
type Progress struct {
	w            io.Writer
	width        int
	now          func() time.Time
	start, spoke time.Time
	said         map[string]string
	drawn        bool
}

// NewProgress starts the clock. The width is the terminal's, or 0 for plain lines.
func NewProgress(w io.Writer, width int, now func() time.Time) *Progress {
	return &Progress{w: w, width: width, now: now, start: now(), spoke: now(), said: map[string]string{}}
}

// Elapsed returns the time since the start.
func (p *Progress) Elapsed() time.Duration { return p.now().Sub(p.start) }

// Say prints a line, unless it is empty or is the last that was said on its topic.
func (p *Progress) Say(topic, line string) {
	if line != "" && line != p.said[topic] {
		p.print(line)
	}
	p.said[topic] = line
}

// Waiting shows that the wait goes on, and for what.
func (p *Progress) Waiting(what string) {
	if p.width > 0 {
		line := []rune(p.stamped("waiting for " + what))
		fmt.Fprint(p.w, "\r\x1b[K", string(line[:min(len(line), p.width-1)]))
		p.drawn = true
	} else if p.now().Sub(p.spoke) >= heartbeat {
		p.print("still waiting for " + what)
	}
}

// Clear removes the redrawn line, so that something else can be printed.
func (p *Progress) Clear() {
	if p.drawn {
		fmt.Fprint(p.w, "\r\x1b[K")
		p.drawn = false
	}
}

func (p *Progress) print(line string) {
	p.Clear()
	fmt.Fprintln(p.w, p.stamped(line))
	p.spoke = p.now()
}

func (p *Progress) stamped(line string) string {
	seconds := int(p.Elapsed().Seconds())
	return fmt.Sprintf("[%02d:%02d] %s", seconds/60, seconds%60, Safe(line))
}
