package taskdef

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
)

// Format is how ECS's JSON spells its values.
var Format = draft.Format{
	AnyCase:       true, // PowerShell and CloudFormation capitalize the same keys
	EmptyIsAbsent: true,
	NamedItems:    regexp.MustCompile(`(?i)^(.*\.(?:environment|secrets|secretOptions))\[\d+]$`),
	ParseFlag:     parseFlag,
	ParseNumber:   func(text string) (int, error) { return parseAmount(text, "") },
	WrongShape:    "ECS wants %s here; correct the file",
	WantNumber:    "a whole number; write digits alone, with no separator",
}

// Open returns a document in ECS's format, with a report of its own.
func Open(name string, document *template.Value) draft.Field {
	return new(draft.Report).Open(name, document, &Format)
}

// AdviceForUnread says what to do about a field of ECS's that nothing has read.
func AdviceForUnread(draft.Field) string {
	return "holdfast.yaml has no key for it, and import knows no override; " +
		"if it matters, set it in Go on the service's construct"
}

func parseFlag(text string) (bool, error) {
	text = strings.ToLower(text)
	if text != "true" && text != "false" {
		return false, strconv.ErrSyntax
	}
	return text == "true", nil
}

// amount reads a whole number, which may also be given in a unit worth 1024, as in 0.5 vCPU.
func amount(f draft.Field, unit string) int {
	return draft.Parse(f, 0, func(text string) (int, error) { return parseAmount(text, unit) }, Format.WantNumber)
}

var quantity = regexp.MustCompile(`^(\d*\.?\d+) *([a-z]*)$`)

func parseAmount(text, unit string) (int, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" {
		return 0, nil
	}
	parts := quantity.FindStringSubmatch(text)
	if parts == nil || parts[2] != "" && parts[2] != unit {
		return 0, strconv.ErrSyntax
	}
	n, _ := strconv.ParseFloat(parts[1], 64) // too large a number is infinite, and refused below
	if parts[2] != "" {
		n *= 1024
	} else if strings.HasSuffix(text, ".000") {
		return 0, errors.New("the point may separate thousands")
	}
	if n != math.Trunc(n) || n >= math.MaxInt32/16 {
		return 0, strconv.ErrRange
	}
	return int(n), nil
}
