package term

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quote returns a word as a POSIX shell must be given it, for commands that people will paste.
func Quote(word string) string {
	plain := func(r rune) bool {
		return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./:@=,+", r))
	}
	if word != "" && strings.TrimFunc(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Command joins words into a command line.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

// Commands writes command lines that reach one environment, ready to paste.
type Commands struct{ HoldfastFlags, AWSFlags []string }

// Holdfast returns a holdfast command line.
func (c Commands) Holdfast(words ...string) string {
	return Command(slices.Concat([]string{"holdfast"}, words, c.HoldfastFlags)...)
}

// AWS returns an aws command line.
func (c Commands) AWS(words ...string) string {
	return Command(slices.Concat([]string{"aws"}, words, c.AWSFlags)...)
}
