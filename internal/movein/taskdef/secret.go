package taskdef

import (
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/movein/draft"
)

var (
	parameterARN = regexp.MustCompile(`^arn:[\w-]+:ssm:([\w-]+):(\w+):parameter(/.+)$`)
	// secretARN is followed by ECS's own suffix: a JSON key, a version's stage and its id.
	secretARN = regexp.MustCompile(`^(arn:[\w-]+:secretsmanager:[\w-]+:\w+:secret:([^:]+))(?::([^:]*)(?::([^:]*)(?::([^:]*))?)?)?$`)
)

func (t *Task) secret(f draft.Field) *draft.Entry {
	s, from := draft.Mapping(f.Get("name").Text()).From(f), f.Get("valueFrom")
	parameter, secret := parameterARN.FindStringSubmatch(from.Text()), secretARN.FindStringSubmatch(from.Peek())
	if m := secretByName.FindStringSubmatch(from.Peek()); m != nil {
		from.Note(draft.Changed, "the placeholder looks up a secret's ARN, so the secret is read by name")
		return s.Add(draft.Text("secretsManager", m[1]), draft.If(m[2] != "", draft.Text("field", m[2]))).Whole()
	}
	switch {
	case parameter != nil && parameter[1] != t.Region:
		f.Drop("the parameter is in %s, and Holdfast reads those of the environment's region, %s; copy it there",
			parameter[1], t.Region)
		return nil
	case parameter != nil:
		from.Note(draft.Changed, "the parameter is read by name from the environment's account, which should be %s",
			parameter[2])
		s.Add(draft.Text("ssm", parameter[3]))
	case secret != nil:
		arn, name, key, stage, version := secret[1], secret[2], secret[3], secret[4], secret[5]
		if !awsname.HasSecretSuffix(arn) {
			from.Note(draft.Changed,
				"the ARN is partial, so the secret is read by name from the environment's account and region")
			arn = name
		}
		if version != "" || stage != "" && !strings.EqualFold(stage, "AWSCURRENT") {
			from.Note(draft.Changed, "the secret's current version is read, not %s%s", stage, version)
		}
		s.Add(draft.Text("secretsManager", arn), draft.If(key != "", draft.Text("field", key)))
	default:
		s.Add(draft.Text("ssm", from.Peek()))
	}
	return s.Whole()
}
