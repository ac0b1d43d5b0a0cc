package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/movein/scaffold"
	"github.com/holdfast/holdfast/internal/text/term"
	"github.com/holdfast/holdfast/internal/text/textfile"
)

type schemaVerb struct {
	*Process
	print bool
}

func schemaCommand(p *Process) *cobra.Command {
	v := &schemaVerb{Process: p}
	cmd := &cobra.Command{
		Use:   "schema [FILE]",
		Short: "Refresh the schema with which editors check holdfast.yaml",
		Long: `Write this version's JSON schema to holdfast.schema.json, beside the config FILE, which is
holdfast.yaml by default. Editors use the schema to complete and check the config. Run the command
after each upgrade.

It replaces only a schema that Holdfast wrote, and never writes through a symbolic link.`,
		Example: `  holdfast schema
  holdfast schema infra/holdfast.yaml
  holdfast schema --print > schemas/holdfast.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: runs(v.run),
	}
	cmd.Flags().BoolVar(&v.print, "print", false, "print the schema, and write no file")
	return cmd
}

func (v *schemaVerb) run(_ context.Context, args []string) error {
	const printInstead = "To put the schema somewhere else, redirect the output of: holdfast schema --print"
	if v.print {
		_, err := io.WriteString(v.Stdout, scaffold.Schema)
		return err
	}
	file := append(args, configFile)[0]
	if filepath.Base(file) == scaffold.SchemaFile {
		return cannot("%s is the schema; name the config beside it, or nothing", file)
	}
	text, err := textfile.Read(file) // it need not be valid: the new schema may be what shows why not
	if errors.Is(err, fs.ErrNotExist) {
		return cannot("there is no %s", file).then("Run this in the project's folder, or name its config file.", printInstead)
	} else if err != nil {
		return err
	}
	dir, _ := filepath.Split(file)
	wrote, err := scaffold.RefreshSchema(dir)
	if err != nil {
		return cannot("%w; nothing was written", err).then(printInstead)
	}
	if wrote {
		v.note("Wrote %s, for Holdfast %s.", dir+scaffold.SchemaFile, v.Version)
	} else {
		v.note("%s is up to date.", dir+scaffold.SchemaFile)
	}
	if !bytes.Contains(text, []byte(scaffold.SchemaFile)) {
		v.note("For an editor to find it, start %s with: # yaml-language-server: $schema=%s", file, scaffold.SchemaFile)
	}
	return nil
}

// noteStaleSchema says so if the schema beside a config is another version's.
func (p *Process) noteStaleSchema(file string) {
	if dir, _ := filepath.Split(file); scaffold.SchemaIsStale(dir) {
		words := []string{"holdfast", "schema"}
		if file != configFile {
			words = append(words, file)
		}
		p.note("%s is from another version of Holdfast. To refresh it, run: %s", dir+scaffold.SchemaFile, term.Command(words...))
	}
}
