package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	xterm "golang.org/x/term"
)

// A terminal that is asked to mark pastes sends these around each.
const (
	markPastes, stopMarking = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd    = "\x1b[200~", "\x1b[201~"
)

const (
	interruptKeys = "\x03\x1a\x1c" // Ctrl-C, Ctrl-Z and Ctrl-\
	endKeys       = "\r\n\x04"     // Enter and Ctrl-D
	eraseKeys     = "\b\x7f"
	eraseLineKey  = '\x15' // Ctrl-U
)

// readHidden reads a line at the terminal without showing it. It reads in raw mode, because the terminal's own
// line editing silently drops the end of a long line. So does the editor in package term.
func readHidden(ctx context.Context) (string, error) {
	terminal := int(os.Stdin.Fd())
	state, err := xterm.MakeRaw(terminal)
	if err != nil {
		return "", err
	}
	defer xterm.Restore(terminal, state) //nolint:errcheck // it fails only if the terminal has gone
	early, err := pendingInput()
	if err != nil {
		return "", err
	}
	if xterm.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" {
		fmt.Fprint(os.Stderr, markPastes)
		defer fmt.Fprint(os.Stderr, stopMarking)
	}
	keys, err := readKeys(ctx, early)
	switch {
	case err != nil:
		return "", err
	case bytes.ContainsAny(keys, interruptKeys):
		return "", errInterruptedRead
	case len(early) >= longestEditedLine():
		return "", errors.New("a long value came before the prompt, so the terminal may have cut it; wait for the prompt, or give it on stdin")
	}
	return lineOf(string(keys))
}

// longestEditedLine is how many bytes of a line the terminal keeps until it is in raw mode.
func longestEditedLine() int {
	if runtime.GOOS == "linux" {
		return 4095
	}
	return 1023
}

// readKeys adds to keys until a line has ended, and then until the terminal is quiet.
// The shell would run the rest of a paste, and keep it in its history.
func readKeys(ctx context.Context, keys []byte) ([]byte, error) {
	const pause, quiet, quietInPaste = 10 * time.Millisecond, 300 * time.Millisecond, 10 * time.Second
	for waited := time.Duration(0); ; {
		more, err := pendingInput()
		if err != nil {
			return nil, err
		}
		if len(more) > 0 {
			keys, waited = append(keys, more...), 0
		} else {
			time.Sleep(pause)
			waited += pause
		}
		if ctx.Err() != nil {
			return nil, errInterruptedRead
		}
		if waited < quiet || !bytes.ContainsAny(keys, endKeys+interruptKeys) {
			continue
		}
		pasting := bytes.LastIndex(keys, []byte(pasteStart)) > bytes.LastIndex(keys, []byte(pasteEnd))
		if !pasting {
			return keys, nil
		}
		if waited >= quietInPaste {
			return nil, errors.New("the end of the paste did not come; give the value on stdin")
		}
	}
}

// lineOf returns the one line that the keys make, with its corrections.
func lineOf(keys string) (string, error) {
	keys = strings.NewReplacer(pasteStart, "", pasteEnd, "").Replace(keys)
	end := strings.IndexAny(keys, endKeys)
	if strings.Trim(keys[end:], endKeys+" \t") != "" {
		return "", errors.New("more than one line was pasted; give such a value on stdin, as in < key.pem")
	}
	var line []byte
	for _, key := range []byte(keys[:end]) {
		switch {
		case strings.IndexByte(eraseKeys, key) >= 0:
			_, size := utf8.DecodeLastRune(line)
			line = line[:len(line)-size]
		case key == eraseLineKey:
			line = nil
		default:
			line = append(line, key)
		}
	}
	if bytes.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
		return "", errors.New("a key such as an arrow was pressed, which would be part of the value; correct only with Backspace or Ctrl-U")
	}
	return string(line), nil
}
