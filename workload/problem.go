package workload

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/model/schema"
)

// A Problem is a setting that cannot work, with the cause and the fix.
type Problem struct {
	// Path leads to the setting: field names, map keys and list indexes.
	Path    []string
	Message string
}

func (p Problem) Error() string {
	if len(p.Path) == 0 {
		return p.Message
	}
	return strings.Join(p.Path, ".") + ": " + p.Message
}

// A report collects the problems below one setting.
type report struct {
	path               []string
	problems, warnings *[]Problem
}

func newReport() report { return report{problems: new([]Problem), warnings: new([]Problem)} }

func (r report) at(path ...string) report {
	return report{slices.Concat(r.path, path), r.problems, r.warnings}
}

func (r report) item(field string, index int) report { return r.at(field, fmt.Sprint(index)) }

func (r report) addf(format string, args ...any) {
	*r.problems = append(*r.problems, Problem{r.path, fmt.Sprintf(format, args...)})
}

func (r report) warnf(format string, args ...any) {
	*r.warnings = append(*r.warnings, Problem{r.path, fmt.Sprintf(format, args...)})
}

func (r report) add(err error) {
	if err != nil {
		r.addf("%s", err)
	}
}

func (r report) addFaults(faults []schema.Fault) {
	for _, fault := range faults {
		r.at(fault.Path...).addf("%s", fault.Message)
	}
}

func (r report) between(value, least, most int) {
	if value < least || value > most {
		r.addf("%d is out of range; use %d to %d", value, least, most)
	}
}

func (r report) lasts(d, least, most time.Duration) {
	if d < least || d > most || d%time.Second != 0 {
		r.addf("%s is out of range; use whole seconds from %s to %s", short(d), short(least), short(most))
	}
}

// An Enum is a string type with a fixed set of values.
type Enum interface{ Values() []string }

func oneOf[E interface {
	~string
	Enum
}](r report, value E) {
	if value != "" && !slices.Contains(value.Values(), string(value)) {
		r.addf("%q is not a choice; use one of %s", value, strings.Join(value.Values(), ", "))
	}
}

// short prints 5m rather than 5m0s.
func short(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func howMany(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

// isToken reports whether text holds a value that the CDK fills in at deploy time, and that cannot be checked.
func isToken(text string) bool { return strings.Contains(text, "${Token[") }
