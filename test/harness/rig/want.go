package rig

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// Contains fails unless text has every one of the parts.
func Contains(t T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

// Lacks fails if text has any of the parts.
func Lacks(t T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("want no %q in:\n%s", part, text)
		}
	}
}

// everyField lets cmp into the SDK's types, which all have an unexported marker.
var everyField = cmp.Exporter(func(reflect.Type) bool { return true })

// Equal fails unless got is want, and shows the difference.
func Equal[V any](t T, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got, everyField); diff != "" {
		t.Fatalf("mismatch (-want +got):\n%s", diff)
	}
}

// Alike fails unless got prints as want does. Unlike Equal, it does not tell nil from empty, or one type from another.
func Alike[V any](t T, got, want V) {
	t.Helper()
	Equal(t, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
}

// Refused fails unless err is an error whose text has every one of the parts.
func Refused(t T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
		return
	}
	Contains(t, err.Error(), parts...)
}
