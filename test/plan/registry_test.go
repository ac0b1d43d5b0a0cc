package plan

import (
	"fmt"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

func TestConfigThatLacksAnAccountCannotShutItOutOfTheRegistry(t *testing.T) {
	const registry, prod = "shop-registry", "  prod: {account: \"222222222222\", region: us-east-1}\n"
	lacking := edit(t, shop, "registry: {", `registry: {account: "123456789012", `, "  dev:\n", "  dev:\n    account: \"123456789012\"\n")
	w := worldOf(t, lacking)
	w.Deploy(registry, synth.Config(t, lacking+prod).Stacks[registry].Body)
	w.plan(0, lacking+prod)
	for _, config := range []string{lacking, lacking + rig.Edit(t, prod, "222222222222", "333333333333")} {
		p := w.plan(1, config)
		rig.Equal(t, dangersOf(p), "pull-grant-lost "+registry)
		rig.Contains(t, p.Dangers[0].Text, "account 222222222222", "shop/api", "--allow pull-grant-lost")
	}

	admin, args := administrator(t, w.Sim), []string{"deploy", "--env", "dev", "--assembly", synth.Config(t, lacking).Dir}
	rig.Contains(t, admin.holdfast(1, append(args, "--yes")...).Stderr, "--allow pull-grant-lost")
	asked := admin.holdfast(2, append(args, "--allow", "pull-grant-lost")...).Stderr
	rig.Contains(t, asked, "--yes")
	rig.Lacks(t, asked, "Warning")
}

func TestRepositoryPolicyIsJudgedByWhoMayStillPull(t *testing.T) {
	const lost, root, role = "pull-grant-lost", `"arn:aws:iam::222222222222:root"`, `"arn:aws:iam::222222222222:role/run"`
	allow := func(principal, action string) string {
		return fmt.Sprintf(`{"Effect": "Allow", "Principal": {"AWS": %s}, "Action": %q}`, principal, action)
	}
	policy := func(statements string) string { return `{"Statement": [` + statements + `]}` }
	full := allow(root, "ecr:*")
	for name, c := range map[string]struct{ before, after, danger, unknown string }{
		"no statement":        {full, policy(""), lost, ""},
		"fewer actions":       {full, policy(allow(root, "ecr:BatchGetImage")), lost, ""},
		"only one role":       {full, policy(allow(role, "ecr:*")), lost, ""},
		"a role goes":         {allow(role, "ecr:*"), policy(""), lost, ""},
		"the whole account":   {allow(role, "ecr:*"), policy(full), "", ""},
		"the account's id":    {full, policy(allow(`"222222222222"`, "ecr:*")), "", ""},
		"anyone":              {full, policy(allow(`"*"`, "ecr:*")), "", ""},
		"as text":             {full, fmt.Sprintf("%q", policy(full)), "", ""},
		"its own account":     {allow(`"123456789012"`, "ecr:*"), policy(""), "", ""},
		"one that never read": {allow(root, "ecr:PutImage"), policy(""), "", ""},
		"a condition":         {full, policy(`{"Condition": {"Bool": {"a": "b"}}, ` + full[1:]), "", lost},
		"a deny":              {full, policy(full + ", " + rig.Edit(t, full, "Allow", "Deny")), "", lost},
		"an open principal":   {full, policy(allow(`{"Ref": "Open"}`, "ecr:*")), "", "unresolved " + lost},
		"an open policy":      {full, `{"Ref": "Open"}`, "", "unresolved " + lost},
	} {
		t.Run(name, func(t *testing.T) {
			with := func(text string) string { return holding("AWS::ECR::Repository", "", `"RepositoryPolicyText": `+text) }
			rig.Equal(t, kinds(between(t, with(policy(c.before)), with(c.after), c.danger).Unknown), c.unknown)
		})
	}
}
