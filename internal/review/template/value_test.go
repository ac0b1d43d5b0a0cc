package template

import "testing"

func TestEqualTellsApartWhatReadsAlikeOnOneLine(t *testing.T) {
	parse := func(text string) *Value {
		v, fault := ParseJSON([]byte(text))
		if fault != nil {
			t.Fatal(fault)
		}
		return v
	}
	for other, want := range map[string]bool{
		"{\n\"Command\": [\"a\", \"b\"]}": true,
		`{"Command": ["a, b"]}`:           false,
		`{"Command": "[a, b]"}`:           false,
		`{"EntryPoint": ["a", "b"]}`:      false,
	} {
		if got := parse(`{"Command": ["a", "b"]}`).Equal(parse(other)); got != want {
			t.Errorf("%s: got %t", other, got)
		}
	}
}
