package ecsservice

import (
	"fmt"
	"strings"
	"testing"
)

func same[V any](t *testing.T, got, want V) {
	t.Helper()
	if a, b := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); a != b {
		t.Fatalf("got %s; want %s", a, b)
	}
}

func names(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in %s", part, text)
		}
	}
}
