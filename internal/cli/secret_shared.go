package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/secret"
)

// findReaders returns who reads a secret. Without --shared, it fails if another environment does, or may.
func (v *secretSetVerb) findReaders(ctx context.Context, client *secret.Client, ref awsname.Secret) ([]*secret.Audience, error) {
	file, unloaded := config.Load(configFile)
	if unloaded != nil || file.App != v.env.App {
		file = nil
	}
	audiences, unlisted := client.Audiences(ctx, ref, v.env, file)
	var sharing []string
	var doubt error
	switch {
	case unloaded != nil && !errors.Is(unloaded, fs.ErrNotExist):
		doubt = fmt.Errorf("cannot tell whether another environment reads %s: %s is not valid", ref, configFile)
	case unlisted != nil && (file == nil || !awsclient.Denied(unlisted)):
		doubt = fmt.Errorf("cannot tell whether another environment reads %s: %w", ref, unlisted)
	case file == nil && client.IsForeign(ref):
		doubt = fmt.Errorf("cannot tell whether another environment reads %s: it belongs to the account %s", ref, ref.Account)
	}
	for _, a := range audiences {
		// No role of ours may look at another app, and the file speaks for the environments that it has.
		excused := awsclient.Denied(a.Unread) && (a.App != v.env.App || file != nil && file.Environments[a.Name] != nil)
		switch {
		case a.Environment == v.env:
		case len(a.Readers) > 0:
			sharing = append(sharing, fmt.Sprintf("%s (%s)", v.nameOf(a.Environment), list(readerLabels(a.Readers))))
		case a.Unread != nil && !excused:
			doubt = fmt.Errorf("cannot tell whether %s reads %s: %w", v.nameOf(a.Environment), ref, a.Unread)
		}
	}
	const anyway = "To set it for every environment that reads it, add --shared."
	switch {
	case !v.shared && len(sharing) > 0:
		return nil, cannot("nothing was stored: %s is also read by %s", ref, strings.Join(sharing, " and ")).then(
			`To give each environment its own, name it in `+configFile+` as in !Sub "/${app}/${env}/NAME". Then set it by its new name, and deploy.`,
			"If the environments are in different accounts, give each its account there.", anyway)
	case !v.shared && doubt != nil:
		return nil, cannot("nothing was stored: %w", doubt).
			then("Run this in the folder of a valid "+configFile+" that has all of the app's environments.", anyway)
	case doubt != nil:
		message, _ := explain(doubt)
		v.note("More services may need a restart than are named below, as Holdfast %s.", message)
	}
	return audiences, nil
}

func (v *secretSetVerb) nameOf(env record.Environment) string {
	if env.App == v.env.App {
		return env.Name
	}
	return env.App + "/" + env.Name
}

func readerLabels(readers []secret.Reader) (labels []string) {
	for _, r := range readers {
		labels = append(labels, record.Label(r.Service, r.Process))
	}
	return slices.Compact(slices.Sorted(slices.Values(labels)))
}

// noteOtherRestarts names the readers that keep the old value, apart from what the label covers.
func (v *secretSetVerb) noteOtherRestarts(label string, audiences []*secret.Audience) {
	for _, a := range audiences {
		stale := slices.DeleteFunc(slices.Clone(a.Readers), func(r secret.Reader) bool {
			covered := a.Environment == v.env && (label == r.Service || label == record.Label(r.Service, r.Process))
			return covered || a.Seen && !r.Running
		})
		labels := readerLabels(stale)
		labels = slices.DeleteFunc(slices.Clone(labels), func(label string) bool { // a service's restart covers its processes
			service, _, isProcess := strings.Cut(label, "/")
			return isProcess && slices.Contains(labels, service)
		})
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
		v.note(what, v.nameOf(a.Environment), list(labels), there.command(append([]string{"restart"}, labels...)...))
	}
}
