package cli

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/movein/scaffold"
)

const afterInit = "Next, in %s: npm install && npx cdk list"

type initVerb struct {
	*Process
	app, checkout string
}

func initCommand(p *Process) *cobra.Command {
	v := &initVerb{Process: p}
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Create a new infrastructure repository",
		Long: `Create an infrastructure repository in DIR: a CDK app in Go that uses Holdfast, and a
holdfast.yaml to edit. The command overwrites no file. Without --checkout, it then runs
go mod tidy there.

With --checkout, go.mod gets a replace line with the clone's absolute path. Before you share the
repository, remove that line and require a published version.`,
		Example: `  holdfast init shop
  holdfast init . --app shop
  holdfast init ../shop --checkout .`,
		Args: cobra.ExactArgs(1),
		RunE: runs(v.run),
	}
	cmd.Flags().StringVar(&v.app, "app", "", "the `name` of the app (default: the folder's name)")
	cmd.Flags().StringVar(&v.checkout, "checkout", "", "import Holdfast from the clone in this `folder`, not from a published version")
	return cmd
}

func (v *initVerb) run(ctx context.Context, args []string) error {
	dir := args[0]
	if v.app == "" {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		v.app = filepath.Base(absolute)
	}
	if err := record.CheckName(v.app); err != nil {
		return cannot("%w", err).then("Name the app with --app.")
	}
	if v.checkout != "" {
		return v.fromCheckout(dir)
	}
	names, err := scaffold.Write(dir, v.app, v.Version)
	if err != nil {
		return err
	}
	v.note("Wrote %s in %s. Fetching the Go modules…", strings.Join(names, ", "), dir)

	tidy := exec.CommandContext(ctx, "go", "mod", "tidy")
	tidy.Dir = dir
	if output, err := tidy.CombinedOutput(); err != nil {
		f := cannot("go mod tidy failed: %w", err)
		for line := range strings.Lines(string(output)) {
			f = f.then("| " + strings.TrimRight(line, "\r\n"))
		}
		return f.then("The files are in place. With Go 1.26 or later installed, run `go mod tidy` in " + dir + ".").
			then("To import Holdfast from a clone instead, run this again in an empty folder, with --checkout PATH.")
	}
	v.note(afterInit, dir)
	return nil
}

func (v *initVerb) fromCheckout(dir string) error {
	checkout, err := scaffold.OpenCheckout(v.checkout)
	if err != nil {
		return cannot("--checkout: %w", err).then("Name the top folder of a clone of Holdfast.")
	}
	names, err := scaffold.Write(dir, v.app, v.Version)
	if err != nil {
		return err
	}
	if err := checkout.UseIn(dir); err != nil {
		return err
	}
	v.note("Wrote %s, go.sum in %s.", strings.Join(names, ", "), dir)
	v.note(afterInit, dir)
	return nil
}
