package long

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
)

// A block is a fenced block of a page. Its note follows the language, where GitHub does not show it.
type block struct{ language, note, text string }

// An exchange is a command in a console block, and the output that the page shows for it.
type exchange struct{ command, shown string }

var fenced = regexp.MustCompile("(?ms)^```(\\S*) ?([^\n]*)\n(.*?)^```$")

func blocksOf(page string) (blocks []block) {
	for _, m := range fenced.FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, block{m[1], m[2], m[3]})
	}
	return blocks
}

func (b block) exchanges() (all []exchange) {
	for text := range strings.SplitSeq(strings.TrimPrefix(b.text, "$ "), "\n$ ") {
		command, shown, _ := strings.Cut(text, "\n")
		all = append(all, exchange{command, shown})
	}
	return all
}

// sides returns a diff block's text before and after its change.
func (b block) sides() (before, after string) {
	for line := range strings.Lines(b.text) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	return before, after
}

var (
	progressLine = regexp.MustCompile(`^\[\d+:\d\d\] `)
	anyTime      = regexp.MustCompile(`^\[\d+:\d\d\]|\d{4}-\d\d-\d\dT[\d:]{8}Z|\b\d+[smh]\b`)
)

// steadyLines returns the lines of an output, less what timing decides: the times, the widths
// of columns, and every line of progress but the last.
func steadyLines(output string) (lines []string) {
	progress := -1
	for line := range strings.Lines(output) {
		if progressLine.MatchString(line) {
			if progress >= 0 {
				lines = append(lines[:progress], lines[progress+1:]...)
			}
			progress = len(lines)
		}
		if words := strings.Fields(anyTime.ReplaceAllString(line, "TIME")); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}

// compare fails unless the page shows what was printed. A … stands for any part
// of a line or, on a line of its own, for any number of lines.
func compare(shown, printed string) error {
	pattern, got := `\A`, ""
	for _, line := range steadyLines(printed) {
		got += line + "\n"
	}
	for _, line := range steadyLines(shown) {
		if line == "…" {
			pattern += `(?:.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + `\n`
		}
		if !regexp.MustCompile(pattern).MatchString(got) {
			return fmt.Errorf("the page shows a line that was not printed there: %s", line)
		}
	}
	if !regexp.MustCompile(pattern + `\z`).MatchString(got) {
		return fmt.Errorf("more was printed than the %d lines that the page shows", len(steadyLines(shown)))
	}
	return nil
}

func TestPageMayDifferFromTheOutputOnlyInTimingAndAtAnEllipsis(t *testing.T) {
	const printed = "[00:00] pending\n[01:07] done\nweb   v1  2m\n\nlog\nsha256:abcd\n"
	for _, right := range []string{
		printed,
		"[00:02] rolling-out\n[00:04] done\nweb v1 5s\nlog\nsha256:ab…\n",
		"…\nweb v1 5s\n…\nlog\n…\n",
	} {
		rig.Check(t, compare(right, printed))
	}
	for old, replacement := range map[string]string{"done": "failed", "v1": "v2", "log\n": "", "abcd": "ac…", "log": "l.g"} {
		rig.Refused(t, compare(rig.Edit(t, printed, old, replacement), printed), "a line that was not printed")
	}
	rig.Refused(t, compare("…\nlog\nweb …\n…\n", printed), "not printed there: web …")
	rig.Refused(t, compare("…\nlog\n", printed), "more was printed")
	rig.Refused(t, compare("", printed), "more was printed")
}
