package released

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/cli"
)

var (
	verbInHelp    = regexp.MustCompile(`(?m)^  ([a-z-]+)  +[A-Z]`)
	flagInHelp    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?  +(.*)$`)
	defaultInHelp = regexp.MustCompile(`\(default (.*)\)$`)
)

func TestVerbsAndFlagsStay(t *testing.T) {
	today := flagsOf(t, "")
	eachRelease(t, func(t *testing.T, r pins) { r.wantKept(t, "flags.txt", today) })
}

// flagsOf reads the help of a verb, and of the verbs below it.
// That names a flag's value and not its type, which shows in the values that parse.
func flagsOf(t *testing.T, verb string) []string {
	command := strings.TrimSpace("holdfast " + verb)
	found, help := []string{command}, run(t, verb+" --help", cli.Process{}).Stdout
	for _, below := range verbInHelp.FindAllStringSubmatch(help, -1) {
		next := strings.TrimSpace(verb + " " + below[1])
		if run(t, next+" --help", cli.Process{}).Stdout != help { // or the line only looks like a verb's
			found = append(found, flagsOf(t, next)...)
		}
	}
	for _, m := range flagInHelp.FindAllStringSubmatch(help, -1) {
		shorthand, name, placeholder, usage := m[1], m[2], m[3], m[4]
		add := func(format string, args ...any) {
			found = append(found, command+" "+name+" "+fmt.Sprintf(format, args...))
		}
		add("needs a value = %t", placeholder != "")
		if shorthand != "" {
			add("shorthand = %s", shorthand)
		}
		if value := defaultInHelp.FindStringSubmatch(usage); value != nil {
			add("default = %s", value[1])
		} else {
			add("default = none")
		}
		for _, value := range []string{"word", "true", "42", "90s"} {
			if run(t, verb+" "+name+"="+value+" --help", cli.Process{}).Exit == 0 {
				add("parses %s", value)
			}
		}
	}
	return found
}
