package planview

import (
	"io"

	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/internal/text/term"
)

// Text writes a plan for a terminal.
func Text(w io.Writer, p plan.Plan) { draw(&text{w: w}, p) }

type text struct {
	w       io.Writer
	started bool
}

func (t *text) paragraph(line string) {
	if t.started {
		term.Line(t.w, "")
	}
	t.started = true
	term.Line(t.w, "%s", line)
}

func (t *text) heading(line string)       { t.paragraph(line) }
func (t *text) item(label, line string)   { term.Line(t.w, "  %s: %s", label, line) }
func (t *text) command(lead, line string) { term.Line(t.w, "    %s %s", lead, line) }
