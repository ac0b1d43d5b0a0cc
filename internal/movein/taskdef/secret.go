package taskdef

import (
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/model/awsname"
)

var (
	parameterARN = regexp.MustCompile(`^arn:[\w-]+:ssm:([\w-]+):(\w+):parameter(/.+)$`)
	// secretARN is followed by ECS's own suffix: a JSON key, a version's stage and its id.
	secretARN = regexp.MustCompile(`^(arn:[\w-]+:secretsmanager:[\w-]+:\w+:secret:([^:]+))(?::([^:]*)(?::([^:]*)(?::([^:]*))?)?)?$`)
)

func (t *task) secret(f field) *entry {
	s, from := mapping(f.get("name").text()).of(f), f.get("valueFrom")
	parameter, secret := parameterARN.FindStringSubmatch(from.text()), secretARN.FindStringSubmatch(from.peek())
	if m := secretByName.FindStringSubmatch(from.peek()); m != nil {
		from.note(Changed, "the placeholder looks up a secret's ARN, so the secret is read by name")
		return s.add(quoted("secretsManager", m[1]), only(m[2] != "", quoted("field", m[2]))).whole()
	}
	switch {
	case parameter != nil && parameter[1] != t.region:
		f.drop("the parameter is in %s, and Holdfast reads those of the environment's region, %s; copy it there", parameter[1], t.region)
		return nil
	case parameter != nil:
		from.note(Changed, "the parameter is read by name from the environment's account, which should be %s", parameter[2])
		s.add(quoted("ssm", parameter[3]))
	case secret != nil:
		arn, name, key, stage, version := secret[1], secret[2], secret[3], secret[4], secret[5]
		if !awsname.HasSecretSuffix(arn) {
			from.note(Changed, "the ARN is partial, so the secret is read by name from the environment's account and region")
			arn = name
		}
		if version != "" || stage != "" && !strings.EqualFold(stage, "AWSCURRENT") {
			from.note(Changed, "the secret's current version is read, not %s%s", stage, version)
		}
		s.add(quoted("secretsManager", arn), only(key != "", quoted("field", key)))
	default:
		s.add(quoted("ssm", from.peek()))
	}
	return s.whole()
}
