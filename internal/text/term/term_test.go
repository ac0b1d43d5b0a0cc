package term

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func TestSafeShowsControlsAndKeepsText(t *testing.T) {
	for text, want := range map[string]string{
		"naïve 日本語 \ufffd":     "naïve 日本語 \ufffd",
		"\x1b]0;title\a":       `\x1b]0;title\x07`,
		"ok\r\nsucceeded":      `ok\x0d\nsucceeded`,
		"\u009b2J \x9b2J \x7f": `\u009b2J \x9b2J \x7f`,
		"a\u202eb\u2028":       `a\u202eb\u2028`,
	} {
		if got := Safe(text); got != want {
			t.Errorf("Safe(%q) = %q; want %q", text, got, want)
		}
	}
}

func TestJSONHoldsNoControlsAndDecodesToTheSameText(t *testing.T) {
	const text = "\x1b\x7f\u009b\u202e<é>"
	var out strings.Builder
	var back string
	if err := JSON(&out, text, ""); err != nil || strings.ContainsAny(out.String(), "\x1b\x7f\u009b\u202e") {
		t.Fatalf("got %q, %v", out.String(), err)
	}
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != text {
		t.Fatalf("got back %q, %v", back, err)
	}
}

func TestCommandQuotesWhatAShellWouldRead(t *testing.T) {
	got := Command("run", "a/b@sha256:0", "", "x;y", "it's")
	if want := `run a/b@sha256:0 '' 'x;y' 'it'\''s'`; got != want {
		t.Fatalf("got %s; want %s", got, want)
	}
}

func TestProgressRedrawsOnlyOnATerminal(t *testing.T) {
	for width, want := range map[int]string{
		0:  "[00:00] one\n[01:01] still waiting for api\n[01:01] two\n",
		20: "[00:00] one\n\r\x1b[K[00:00] waiting for\r\x1b[K[01:01] waiting for\r\x1b[K[01:01] two\n",
	} {
		var out strings.Builder
		var now time.Time
		p := NewProgress(&out, width, func() time.Time { return now })
		p.Say("api", "one")
		p.Waiting("api")
		now = now.Add(61 * time.Second)
		p.Say("api", "one")
		p.Waiting("api")
		p.Say("api", "two")
		if out.String() != want {
			t.Errorf("at width %d, got %q; want %q", width, out.String(), want)
		}
	}
}
