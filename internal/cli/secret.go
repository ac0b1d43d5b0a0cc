package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/secret"
	"github.com/holdfast/holdfast/internal/text/term"
)

func secretCommand(p *Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "secret",
		Short: "List a service's secrets, or set one",
		Long: `List a service's secrets, or set one. Neither command reads a secret's value.

Both commands know the secrets in the deployed task definitions, and those in ./holdfast.yaml.
So you can set a new secret before the deploy that needs it.`,
		Example: `  holdfast secret list api --env prod
  holdfast secret set api DB_URL --env prod --restart`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // cobra would quote it, and it may be a value
				return cannot("unknown command; use secret list, or secret set")
			}
			return nil
		},
		RunE: func(*cobra.Command, []string) error { return cannot("say what to do: secret list, or secret set") },
	}
	cmd.SetFlagErrorFunc(discreetFlagError)
	cmd.AddCommand(secretListCommand(p), secretSetCommand(p))
	return cmd
}

const valueOnStdin = "the value goes on stdin, which keeps it out of the shell's history"

// discreetFlagError says what is wrong with a flag without quoting it, since it may be a secret's value.
func discreetFlagError(cmd *cobra.Command, err error) error {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return cannot("--%s does not take what it was given; %s", bad.GetFlag().Name, valueOnStdin)
	}
	if bare, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return cannot("--%s needs a value", bare.GetFlag().Name)
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if guess := term.Nearest(unknown.GetSpecifiedName(), names); guess != "" {
			return cannot("unknown flag; did you mean --%s?", guess)
		}
	}
	return cannot("unknown flag, which is not shown in case it is a secret's value; %s", valueOnStdin)
}

// The secrets of a service, or of one of its processes.
type secrets struct {
	*secret.Client
	store.Records
	needs secret.Needs
}

// findSecrets opens the scope. It also knows a service or a process that only the config file has so far.
func (s *scope) findSecrets(ctx context.Context, label string) (found secrets, err error) {
	if err := s.open(ctx); err != nil {
		return found, err
	}
	name, process, named := strings.Cut(label, "/")
	environment := s.configured()
	configured := environment.Services[name]
	usable := record.CheckName(name) == nil && (!named || record.CheckName(process) == nil)
	if usable {
		found.Records, err = s.store.Read(ctx, s.env.Service(name))
	}
	if err != nil {
		return found, s.deniedOrUnknown(ctx, err)
	}
	if !usable || !exists(found.Records) && configured == nil { // the name is left out, as it may be a value
		return found, s.unknown(ctx, "", found.Roster, cannot("%s/%s has no service or process of that name", s.env.App, s.env.Name))
	}
	if named && (configured == nil || configured.Processes[process] == nil) {
		if err := knownProcess(found.Records, process); err != nil {
			return found, err
		}
	}
	if found.Client, err = secret.Open(ctx, s.aws); err != nil {
		return found, err
	}
	found.needs, err = found.Needs(ctx, found.Records, environment)
	found.needs.Uses = slices.DeleteFunc(found.needs.Uses, func(use secret.Use) bool { return named && use.Process != process })
	return found, err
}

type secretListVerb struct{ scope }

func secretListCommand(p *Process) *cobra.Command {
	v := &secretListVerb{}
	cmd := &cobra.Command{
		Use:   "list " + processArgument + " --env ENV",
		Short: "Say which of a service's secrets exist",
		Long: `Say which of a service's secrets exist, for every process and container. The exit code is 1
if a secret is missing. The secrets that uses takes from a database or a cache are listed too.

The command reads no value, so it cannot tell whether a JSON secret has a given field.`,
		Example: `  holdfast secret list api --env prod
  holdfast secret list web/mail --env prod --json`,
		Args: oneService,
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	return cmd
}

type listedSecret struct {
	// Name is left out for a registry's credentials.
	//manual:publish
	Name      string              `json:"name,omitempty"`
	Process   string              `json:"process,omitempty"`
	Container string              `json:"container"`
	Store     awsname.SecretStore `json:"store"`
	Secret    string              `json:"secret"`
	Field     string              `json:"field,omitempty"`
	// FromStore names a database or a cache. Secret is empty if that one's stack does not show it.
	//manual:publish
	FromStore string `json:"fromStore,omitempty"`
	Deployed  bool   `json:"deployed"`
	secret.Finding
}

func (v *secretListVerb) run(ctx context.Context, names []string) error {
	found, err := v.findSecrets(ctx, names[0])
	if err != nil {
		return err
	}
	findings, err := found.LookAt(ctx, found.needs.Uses)
	if err != nil {
		return err
	}
	listed := []listedSecret{}
	var missing, fixes []string
	for i, u := range found.needs.Uses {
		listed = append(listed, listedSecret{
			u.Variable, u.Process, u.Container, u.Store, u.Name, u.Field, u.FromStore, u.Deployed, findings[i],
		})
		if findings[i].State != secret.Missing {
			continue
		}
		fix := "To set one, run: " + v.command("secret", "set", names[0], "NAME")
		if u.FromStore != "" {
			fix = secret.StoreFix(u, findings[i], v.commands())
		}
		missing, fixes = append(missing, cmp.Or(u.Variable, u.Name)), append(fixes, fix)
	}
	if err := show(v.Process, v.json, listed, func(all []listedSecret) { v.render(found.Service.Name, all) }); err != nil || len(missing) == 0 {
		return err
	}
	return no("a task that reads them cannot start without %s", list(missing)).
		then(slices.Compact(slices.Sorted(slices.Values(fixes)))...)
}

func (v *secretListVerb) render(service string, all []listedSecret) {
	if len(all) == 0 {
		v.say("No secrets.")
		return
	}
	rows := [][]string{{"NAME", "PROCESS", "CONTAINER", "STORE", "SECRET", "STATE", "CHANGED", "DETAIL"}}
	for _, s := range all {
		changed, detail := "-", []string{s.Reason}
		if !s.Changed.IsZero() {
			changed = when(s.Changed)
		}
		if s.FromStore != "" {
			detail = append(detail, "from the store "+s.FromStore)
		}
		if s.Field != "" {
			detail = append(detail, "field "+s.Field)
		}
		if !s.Deployed {
			detail = append(detail, "only in "+configFile+" so far")
		}
		rows = append(rows, []string{cmp.Or(s.Name, "(registry)"), record.Label(service, s.Process), s.Container, string(s.Store),
			cmp.Or(s.Secret, "-"), string(s.State), changed, strings.TrimPrefix(strings.Join(detail, "; "), "; ")})
	}
	term.Table(v.Stdout, rows)
}
