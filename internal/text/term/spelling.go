package term

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the choice that word is most likely a slip for, or "".
func Nearest(word string, choices []string) string {
	best, bestDistance := "", max(len(word)/3, 2)+1
	fold := strings.NewReplacer("_", "", "-", "")
	word = strings.ToLower(fold.Replace(word))
	for _, choice := range choices {
		folded := strings.ToLower(fold.Replace(choice))
		// The lengths alone rule out most choices for a long word, which is slow to compare.
		distance := max(utf8.RuneCountInString(word)-len(folded), utf8.RuneCountInString(folded)-len(word))
		if distance < bestDistance || distance == 2 {
			distance = levenshtein.ComputeDistance(word, folded)
		}
		if min(len(word), len(folded)) >= 3 && (strings.HasPrefix(word, folded) || strings.HasSuffix(word, folded) || strings.HasPrefix(folded, word)) {
			distance = min(distance, 2)
		}
		if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(word))), slices.Sorted(slices.Values([]byte(folded)))) {
			distance = 1 // two letters swapped are one slip
		}
		if distance < bestDistance {
			best, bestDistance = choice, distance
		}
	}
	return best
}
