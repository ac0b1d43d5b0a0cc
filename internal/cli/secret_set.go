package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/secret"
	"github.com/holdfast/holdfast/internal/text/term"
	"github.com/holdfast/holdfast/internal/text/textfile"
)

type secretSetVerb struct {
	restartVerb
	restart, shared bool
}

func secretSetCommand(p *Process) *cobra.Command {
	v := &secretSetVerb{}
	cmd := &cobra.Command{
		Use:   "set " + processArgument + " NAME --env ENV",
		Short: "Store a secret's value in Parameter Store or Secrets Manager",
		Long: `Store a secret's value, encrypted, in the SSM parameter or the Secrets Manager secret that the
service reads. If that does not exist, the command creates it. NAME is the environment variable,
or the name of the parameter or the secret.

The command reads the value from stdin, and drops one final line break. At a terminal it asks
for one line, and hides what you type. Running tasks keep the old value until you restart them.

It refuses a secret that another environment reads, unless you pass --shared. It also refuses
a plain String parameter, one field of a JSON secret, and a variable that comes from a store.`,
		Example: `  holdfast secret set api DB_URL --env prod --restart
  holdfast secret set api TLS_KEY --env prod < key.pem`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return cannot("name a service and a secret; %s", valueOnStdin)
			}
			return nil
		},
		RunE: runs(v.run),
	}
	v.bindAs(p, cmd, "env", envUsage)
	v.bindTimeout(cmd)
	cmd.Flags().BoolVar(&v.restart, "restart", false, "restart the service or the process afterwards, and wait until it is healthy")
	cmd.Flags().BoolVar(&v.shared, "shared", false, "set it even if other environments read it too")
	cmd.ValidArgsFunction = v.complete
	return cmd
}

func (v *secretSetVerb) run(ctx context.Context, args []string) error {
	label, name := args[0], args[1]
	found, err := v.findSecrets(ctx, label)
	if err != nil {
		return err
	}
	target, err := found.Choose(ctx, found.needs, name)
	if err != nil {
		return fmt.Errorf("%s: %w", label, err)
	}
	readers, err := v.findReaders(ctx, found.Client, target.Secret)
	if err != nil {
		return err
	}
	value, err := v.readValue(ctx, name)
	if err != nil {
		return fmt.Errorf("nothing was stored: %w", err)
	}
	if err := found.Set(ctx, target, value); errors.Is(err, secret.ErrInDoubt) {
		return no("%w", err)
	} else if err != nil {
		return err
	}
	verb := "Updated"
	if target.IsNew() {
		verb = "Created"
	}
	v.say("%s %s, encrypted with %s.", verb, target.Secret, cmp.Or(target.Key, "AWS's default key"))
	v.noteOtherRestarts(label, readers)
	switch {
	case !target.Deployed || !record.IsImage(found.Admitted.Value):
		v.note("No task of %s reads it yet, so none needs a restart.", label)
	case v.restart:
		return v.restartVerb.run(ctx, []string{label})
	default:
		v.note("Running tasks keep the value that they started with. To replace them, run: %s", v.command("restart", label))
	}
	return nil
}

func (v *secretSetVerb) readValue(ctx context.Context, name string) (value string, err error) {
	if v.Interactive {
		fmt.Fprintf(v.Stderr, "Value of %s (not shown): ", term.Safe(name))
		value, err = v.ReadHidden(ctx)
		fmt.Fprintln(v.Stderr)
	} else {
		value, err = v.readPiped(ctx)
	}
	const byteOrderMark = "\uFEFF" // a paste can bring one, and PowerShell can add a second to a file's
	return strings.TrimLeft(value, byteOrderMark), err
}

func (v *secretSetVerb) readPiped(ctx context.Context) (string, error) {
	raw, err := readUntilDone(ctx, func() ([]byte, error) {
		return io.ReadAll(io.LimitReader(v.Stdin, 4*secret.MaxBytes)) // enough to tell that it is too long, in UTF-16 too
	})
	if err != nil {
		return "", err
	}
	decoded, err := textfile.Decode([]byte(raw))
	text := string(decoded)
	if strings.ContainsRune(text, utf8.RuneError) && !utf8.ValidString(raw) {
		return raw, nil // decoding has replaced something, so this is not text, and Set refuses it
	}
	if line, ended := strings.CutSuffix(text, "\n"); ended {
		text = strings.TrimSuffix(line, "\r")
	}
	return text, err
}

// complete offers the services, and then the names of one's secrets.
func (v *secretSetVerb) complete(cmd *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) != 1 {
		return v.completeService(cmd, args, typed)
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTime)
	defer cancel()
	found, _ := v.findSecrets(ctx, args[0])
	for _, use := range found.needs.Uses {
		if use.Field == "" && use.FromStore == "" {
			names = append(names, term.Safe(cmp.Or(use.Variable, use.Name)))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), cobra.ShellCompDirectiveNoFileComp
}
