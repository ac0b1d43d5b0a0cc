package cli

import (
	"testing"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/sandbox"
)

// operator gives an environment an operator role. The shop's dev has it.
const operator = "    infrastructure: {operator: {principal: 'arn:aws:iam::" + sandbox.Account + ":root'}}\n"

// asOperator makes the commands run as dev's operator role.
func (w *world) asOperator() *world {
	w.caller = sandbox.Caller{ARN: w.Output("shop-dev-release", "OperatorRole")}
	rig.Contains(w.t, w.caller.ARN, ":role/")
	return w
}

func TestOperatorRoleLooksAndRestartsButGetsAroundNoCheck(t *testing.T) {
	w := released(t, "v1").asOperator()
	for _, verb := range []string{"status", "history api", "logs api", "restart api"} {
		w.holdfast(0, verb+" --env dev")
	}
	w.WantNothingUnmodelled()
	store := rig.NewAccount(t, w.Sandbox, w.caller).Store
	rig.Equal(t, awsclient.Denied(store.Admit(ctx, api, w.v2)), true)
}
