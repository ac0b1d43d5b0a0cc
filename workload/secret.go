package workload

import (
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
)

// A Secret is a value in Parameter Store or in Secrets Manager.
type Secret struct {
	// SSM is the name of a parameter.
	SSM string
	// SecretsManager is the name or the full ARN of a secret.
	SecretsManager string
	// Field picks one key of a JSON secret. By default, the whole value.
	Field string
	// KMSKey is the ARN of the key that encrypts the value, if it is not AWS's default key.
	KMSKey string
}

// Check returns what keeps the secret from naming one value.
func (s Secret) Check() []Problem {
	r := newReport()
	s.check(r)
	return *r.problems
}

func (s Secret) check(r report) {
	switch {
	case s.SSM == "" && s.SecretsManager == "":
		r.at("SSM").addf("missing; say where the value is, as in {ssm: /shop/db-url} or {secretsManager: shop/db}")
	case s.SSM != "" && s.SecretsManager != "":
		r.addf("keep ssm or secretsManager, not both")
	case s.SSM != "" && s.Field != "":
		r.at("Field").addf("only Secrets Manager can pick a field; remove it, or move the value there")
	case s.SSM != "" && !record.IsParameterName(s.SSM) && !isToken(s.SSM):
		r.at("SSM").addf("%q is not a parameter name; use a name, not an ARN, and start a path with /, as in /shop/db-url", s.SSM)
	case strings.Contains(s.Field, ":"):
		r.at("Field").addf("ECS cannot read a field with a colon in its name; rename the field")
	}
}
