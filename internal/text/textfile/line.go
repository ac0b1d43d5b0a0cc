package textfile

import (
	"bytes"
	"io"
	"slices"
	"sort"
)

// The YAML parser's message names no line for some faults, and for others the one on which the surrounding block
// starts. So the line of a fault is found from how far the parser had read.

// A lineReader hands out at most one line at a time, so that its reader does not read far ahead.
type lineReader struct {
	text []byte
	read int
}

func (r *lineReader) Read(p []byte) (int, error) {
	for line := range bytes.Lines(r.text[r.read:]) {
		n := copy(p, line)
		r.read += n
		return n, nil
	}
	return 0, io.EOF
}

// lineOf returns the first line by the end of which the parser has met a fault, given the text that it had read.
// That is mostly the last line or the one before, so the search goes back from the end in steps that double.
// For a bracket or a quote that is never closed, it is the line on which that opens.
func lineOf(fault error, read []byte) int {
	lines := slices.Collect(bytes.Lines(read))
	failsBy := func(line int) bool {
		_, err := parse(bytes.NewReader(bytes.Join(lines[:line], nil)))
		return err != nil && err.Error() == fault.Error()
	}
	failing, step := len(lines), 1
	for step < failing && failsBy(failing-step) {
		failing -= step
		step *= 2
	}
	first := max(failing-step, 0) + 1
	return first + sort.Search(failing-first, func(i int) bool { return failsBy(first + i) })
}
