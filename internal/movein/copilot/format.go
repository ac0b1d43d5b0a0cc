package copilot

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/sensitive"
	"github.com/holdfast/holdfast/internal/review/template"
)

// open starts a reading of a manifest that is for no one environment.
func (c *conversion) open(m *manifest, document *template.Value) draft.Field {
	return c.openIn("${env}", m, document)
}

// openIn starts one reading of a manifest. The text of its fields is read as a pattern.
func (c *conversion) openIn(envPattern string, m *manifest, document *template.Value) draft.Field {
	root := c.report.Open(m.file, document, &draft.Format{
		Lenient:     true,
		Expand:      func(f draft.Field) (string, bool) { return c.expand(envPattern, m, f) },
		ParseFlag:   parseFlag,
		ParseNumber: parseNumber,
		WrongShape:  "Copilot wants %s here; correct the manifest",
		WantNumber:  "a whole number that fits here; write digits alone",
	})
	root.Source.WrittenAt = m.paths
	return root
}

// expand returns a field's text as a pattern. It drops a secret, and text with a variable of the shell.
func (c *conversion) expand(envPattern string, m *manifest, f draft.Field) (pattern string, ok bool) {
	pattern, unknown := toPattern(f.Peek(), c.appPattern, envPattern)
	switch {
	case m.isSecret(f) || slices.ContainsFunc(unknown, sensitive.IsName):
		f.Drop(draft.SecretLeft)
		return "", false
	case len(unknown) > 0:
		f.Drop("Copilot filled %s from the shell; write the value in holdfast.yaml", strings.Join(unknown, " and "))
		return "", false
	}
	return pattern, true
}

// yesNo holds the words of YAML 1.1 that Copilot takes for a switch.
var yesNo = map[string]string{"y": "true", "yes": "true", "on": "true", "n": "false", "no": "false", "off": "false"}

func parseFlag(text string) (bool, error) {
	text = strings.ToLower(text)
	return strconv.ParseBool(cmp.Or(yesNo[text], text))
}

func parseNumber(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 24)
	return int(n), err
}

// isEnabled reads a field that is either a switch, or the settings of something that is on.
func isEnabled(f draft.Field) bool { return f.Is(template.Map) || f.Flag(false) }

func duration(f draft.Field, fallback time.Duration) time.Duration {
	return draft.Parse(f, fallback, time.ParseDuration, "a time; write it with its unit, as in 30s")
}

// copyText carries a pattern, even an empty one.
func copyText(key string, f draft.Field) *draft.Entry {
	pattern, ok := f.Read()
	return draft.If(ok, fromPattern(key, pattern).From(f))
}

// copyTextOrExport also reads {from_cfn: EXPORT}.
func copyTextOrExport(key string, f draft.Field) *draft.Entry {
	if export := f.Get("from_cfn"); export.Given() {
		name, ok := export.Read()
		return draft.If(ok, draft.Tagged(key, "!ImportValue", name).From(f))
	}
	return copyText(key, f)
}

// copyNumber carries a number, or else Copilot's default. Zero is left out.
func copyNumber(key string, f draft.Field, fallback int) *draft.Entry {
	n := f.Number(fallback)
	if n == 0 && f.Peek() == "0" {
		f.Note(draft.Changed, "0 is replaced by Holdfast's default")
	}
	return draft.NonZero(key, n).From(f)
}

// copyTime carries a duration, or else Copilot's default. It returns nil if there is neither.
func copyTime(key string, f draft.Field, fallback time.Duration) *draft.Entry {
	d := duration(f, fallback)
	if d == 0 && strings.HasPrefix(f.Peek(), "0") {
		return f.Period(key, 0)
	}
	short := strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
	return draft.If(d != 0, draft.Bare(key, short).From(f))
}
