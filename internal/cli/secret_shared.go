package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/ops/secret"
)

// findReaders returns who reads a secret. Without --shared, it fails if another environment does, or may.
func (v *secretSetVerb) findReaders(ctx context.Context, client *secret.Client, ref awsname.Secret) ([]*secret.Audience, error) {
	found := client.Sharing(ctx, ref, v.env)
	var sharing []string
	for _, a := range found.Others {
		sharing = append(sharing, fmt.Sprintf("%s (%s)", a.NameFrom(v.env), list(a.Labels())))
	}
	const anyway = "To set it for every environment that reads it, add --shared."
	switch {
	case !v.shared && len(sharing) > 0:
		return nil, cannot("nothing was stored: %s is also read by %s", ref, strings.Join(sharing, " and ")).then(
			`To give each environment its own, name it in `+configFile+` as in !Sub "/${app}/${env}/NAME". Then set it by its new name, and deploy.`,
			"If the environments are in different accounts, give each its account there.", anyway)
	case !v.shared && found.Doubt != nil:
		return nil, cannot("nothing was stored: %w", found.Doubt).
			then("Run this in the folder of a valid "+configFile+" that has all of the app's environments.", anyway)
	case found.Doubt != nil:
		message, _ := explain(found.Doubt)
		v.note("More services may need a restart than are named below, as Holdfast %s.", message)
	}
	return found.Audiences, nil
}

// noteOtherRestarts names the readers that keep the old value, apart from what the label covers.
func (v *secretSetVerb) noteOtherRestarts(label string, audiences []*secret.Audience) {
	for _, a := range audiences {
		labels := a.Stale(v.env, label)
		if len(labels) == 0 {
			continue
		}
		there, what := v.scope, "It is also read in %s, by %s. To replace those tasks, run: %s"
		there.env = a.Environment
		if a.App != v.env.App {
			there.appFlag, there.region, there.profile = a.App, v.aws.Region, v.home.profile
		}
		if !a.Seen {
			what = configFile + " says that it is also read in %s, by %s. To replace any such tasks, run: %s"
		}
		if !a.Seen && a.Environment != v.env { // it takes other credentials
			there.profile = ""
		}
		v.note(what, a.NameFrom(v.env), list(labels), there.command(append([]string{"restart"}, labels...)...))
	}
}
