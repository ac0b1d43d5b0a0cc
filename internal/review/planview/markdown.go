package planview

import (
	"io"
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/internal/text/term"
)

// Markdown writes a plan for a pull request.
func Markdown(w io.Writer, p plan.Plan) {
	term.Line(w, "## Holdfast plan")
	draw(markdown{w}, p)
}

type markdown struct{ w io.Writer }

func (m markdown) block(line string) {
	term.Line(m.w, "")
	term.Line(m.w, "%s", line)
}

func (m markdown) heading(line string) {
	m.block("### " + inert(line))
	term.Line(m.w, "")
}

func (m markdown) paragraph(line string)   { m.block(inert(line)) }
func (m markdown) item(label, line string) { term.Line(m.w, "- **%s**: %s", inert(label), inert(line)) }
func (m markdown) command(lead, line string) {
	term.Line(m.w, "  - %s %s", lead, code(term.Safe(line)))
}

var plainWord = regexp.MustCompile(`^[("]?[A-Za-z0-9]+([-'][A-Za-z0-9]+)*[)"]?$`)

// inert puts all but plain words in code spans. Backslashes would not do: GitHub
// finds links and mentions in the text that is left once they are gone.
func inert(line string) string {
	words := strings.Fields(term.Safe(line))
	for i, word := range words {
		if core := strings.TrimRight(word, ".,;:"); core != "" && !plainWord.MatchString(core) {
			words[i] = code(core) + word[len(core):]
		}
	}
	return strings.Join(words, " ")
}

func code(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
