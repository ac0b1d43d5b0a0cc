package workload

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/holdfast/holdfast/internal/model/record"
)

// MaxTags leaves room, within AWS's 50, for the tags that Holdfast and ECS add.
const MaxTags = 45

var tagText = regexp.MustCompile(`^[\pL\pZ\pN_.:/=+@-]*$`)

// CheckTags returns the tags that ECS or IAM would refuse.
func CheckTags(tags map[string]string) []Problem {
	r := newReport()
	checkTags(r, tags)
	return *r.problems
}

func checkTags(r report, tags map[string]string) {
	if len(tags) > MaxTags {
		r.addf("%d tags are too many; use at most %d", len(tags), MaxTags)
	}
	for _, key := range sortedKeys(tags) {
		switch value := tags[key]; {
		case strings.HasPrefix(strings.ToLower(key), "aws:"):
			r.at(key).addf("AWS keeps tags that start with aws: for itself; use another prefix")
		case strings.EqualFold(key, record.EnvironmentTag):
			r.at(key).addf("Holdfast sets this tag itself, and its roles' rights rest on it; use another key")
		case key == "" || value == "" || utf8.RuneCountInString(key) > 128 || utf8.RuneCountInString(value) > 256:
			r.at(key).addf("a tag's key takes 1 to 128 characters and its value 1 to 256; change the one that is out of range")
		case !tagText.MatchString(key+value) && !isToken(value):
			r.at(key).addf("ECS and IAM refuse this tag; use letters, digits, spaces and _.:/=+-@")
		}
	}
}
