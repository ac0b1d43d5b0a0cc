package draft

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/says"
)

var plain = Format{
	ParseFlag: strconv.ParseBool, ParseNumber: strconv.Atoi, WrongShape: "write %s", WantNumber: "a number",
}

func open(t *testing.T, text string, format Format) Field {
	t.Helper()
	document, fault := File{Text: []byte(text)}.Parse()
	if fault != nil {
		t.Fatal(fault)
	}
	return new(Report).Open("in", document, &format)
}

func wantNotes(t *testing.T, f Field, want ...string) {
	t.Helper()
	notes := f.Source.Notes()
	if len(notes) != len(want) {
		t.Fatalf("got the notes %v; want %q", notes, want)
	}
	for i, note := range notes {
		if !strings.HasPrefix(note.String(), want[i]) {
			t.Errorf("got the note %q; want it to start with %q", note, want[i])
		}
	}
}

func TestWhatNothingReadIsNamedAtTheHighestLevel(t *testing.T) {
	input := open(t, "a: {read: 1, peeked: 2}\nb: {c: 3, d: 4}", plain)
	input.Get("a", "read").Number(0)
	input.Get("a", "peeked").Peek()
	input.DropUnread(func(Field) string { return "advice" })
	wantNotes(t, input, "in:1: not carried: a.peeked: advice", "in:2: not carried: b: advice")
}

func TestFormatDecidesWhatIsAFault(t *testing.T) {
	const text = "One: a\nspaced: ' 2 '\nblank: ''"
	lenient := plain
	lenient.Lenient, lenient.AnyCase, lenient.EmptyIsAbsent = true, true, true
	for name, c := range map[string]struct {
		read           func(Field) any
		fault, lenient string
	}{
		"one for a list":   {func(f Field) any { return len(f.Get("One").Items()) }, "in:1: One: write a list", "1"},
		"a key of text":    {func(f Field) any { return f.Get("One", "x").Given() }, "in:1: One: write keys and values", "false"},
		"spaces":           {func(f Field) any { return f.Get("spaced").Number(0) }, `in:2: spaced: " 2 " is not a number`, "2"},
		"blank for a list": {func(f Field) any { return len(f.Get("blank").Items()) }, "in:3: blank: write a list", "0"},
		"another case":     {func(f Field) any { return f.Get("one").Text() }, "<nil>", "a"},
	} {
		input := open(t, text, plain)
		c.read(input)
		if got := fmt.Sprint(input.Source.Fault); got != c.fault {
			t.Errorf("%s: got the fault %s; want %s", name, got, c.fault)
		}
		input = open(t, text, lenient)
		got := fmt.Sprint(c.read(input))
		if got != c.lenient || input.Source.Fault != nil {
			t.Errorf("%s, leniently: got %s and the fault %v; want %s", name, got, input.Source.Fault, c.lenient)
		}
	}
}

func configWith(keys ...*Entry) *Entry {
	service := Mapping("api", Mapping("image", Text("repository", "ghcr.io/acme/api"))).Add(keys...)
	return Mapping("", Text("app", "shop"), Mapping("services", service),
		Mapping("environments", Mapping("dev", Text("region", "eu-west-1"))))
}

func TestWhatHoldfastRefusesIsDroppedAndNamedAtItsOrigin(t *testing.T) {
	input := open(t, "user: app\nstop: 900", plain)
	root := configWith(input.Get("user").Copy("user"), input.Get("stop").CopyBare("stopTimeout", "s"))
	_, err := Write(root)
	if err == nil {
		t.Error("Write took a config that is not valid")
	}
	text, err := WriteAccepted(root)
	if err != nil || !strings.Contains(string(text), "user: app") || strings.Contains(string(text), "stopTimeout") {
		t.Fatalf("got %v and\n%s", err, text)
	}
	wantNotes(t, input, "in:2: not carried: stop: "+says.WouldBeRefused)
}

func TestRefusedEntryWithNoOriginFailsTheImport(t *testing.T) {
	_, err := WriteAccepted(configWith(Seconds("stopTimeout", 900)))
	if err == nil || !strings.Contains(err.Error(), "services.api.stopTimeout") {
		t.Errorf("got %v; want an error that names the key", err)
	}
}

func TestRefusedEntryNamesWhatItHeldFromElsewhere(t *testing.T) {
	input := new(Report).Open("input", nil, &plain)
	inner := Mapping("inner", Bare("a", "1").From(input.Get("here", "a")), Bare("b", "2").From(input.Get("there")))
	Mapping("", inner.From(input.Get("here")))
	inner.dropRefused("no")
	wantNotes(t, input, "input: not carried: here: "+says.WouldBeRefused+"no", "input: not carried: there: it goes with here")
}
