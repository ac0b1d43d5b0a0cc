//go:build unix

package deploy

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
)

// A project has a stand-in for the aws-cdk package, which says when it loads and what it is told.
type project struct {
	t       *testing.T
	command Command
	output  *bufio.Reader
}

const (
	standInCode = `console.log('loaded');
exports.cli = (args = process.argv.slice(2)) => {
  if (args[0] !== 'synth') console.log(args.join(' '), process.env.EARLY, process.env.LATE);
  if (args[1] === 'hangs') setInterval(() => {}, 1000);
  process.exitCode = args[1] === 'fails' ? 3 : 0;
};`
	standInProgram = "#!/usr/bin/env node\nrequire('../lib').cli();"
)

// synthesized returns a project after its synthesis. Its cdk command is a link to the package's, or else the given script.
func synthesized(t *testing.T, script string) project {
	t.Chdir(t.TempDir())
	t.Setenv("EARLY", "early")
	for path, text := range map[string]string{"aws-cdk/lib/index.js": standInCode, "aws-cdk/bin/cdk": standInProgram, ".bin/own": script} {
		path = filepath.Join("node_modules", path)
		rig.Check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)))
	}
	target, loads := "../aws-cdk/bin/cdk", 2
	if script != "" {
		target, loads = "own", 1
	}
	rig.Check(t, os.Symlink(target, projectsCDK))
	output, input, err := os.Pipe()
	rig.Check(t, err)
	p := project{t, Command{Stdout: input, Stderr: os.Stderr, Standby: &Standby{}}, bufio.NewReader(output)}
	t.Cleanup(p.command.Standby.Close)
	rig.Check(t, <-p.start(t.Context(), "synth"))
	for range loads {
		p.wantLine("loaded")
	}
	return p
}

func (p project) start(ctx context.Context, line string, env ...string) <-chan error {
	p.command.Args, p.command.Env = strings.Fields(line), env
	return StartCDK(ctx, p.command)
}

func (p project) wantLine(line string) {
	p.t.Helper()
	rig.Equal(p.t, rig.Must(p.output.ReadString('\n'))(p.t), line+"\n")
}

func TestRunAfterASynthesisHasNothingToLoadAndGetsItsOwnVariables(t *testing.T) {
	p := synthesized(t, "")
	rig.Check(t, <-p.start(t.Context(), "deploy one", "EARLY=", "LATE=late"))
	p.wantLine("deploy one undefined late")

	rig.Check(t, <-p.start(t.Context(), "deploy two"))
	p.wantLine("loaded")
	p.wantLine("deploy two early undefined")
}

func TestStandbysFailureIsThatOfCDK(t *testing.T) {
	rig.Refused(t, <-synthesized(t, "").start(t.Context(), "deploy fails"), "cdk deploy failed (exit status 3)")
}

func TestStandbyStopsWithItsRun(t *testing.T) {
	p := synthesized(t, "")
	ctx, stop := context.WithCancel(t.Context())
	done := p.start(ctx, "deploy hangs")
	p.wantLine("deploy hangs early undefined")
	stop()
	rig.Refused(t, <-done, "killed")
}

func TestStandbyThatIsNotNeededEndsAndRunsNothing(t *testing.T) {
	p := synthesized(t, "")
	p.command.Standby.Close()
	rig.Check(t, p.command.Stdout.(*os.File).Close())
	rig.Equal(t, string(rig.Must(io.ReadAll(p.output))(t)), "")
}

func TestRunStartsAnewIfTheStandbyHasDied(t *testing.T) {
	p := synthesized(t, "")
	standby, ended := p.command.Standby, make(chan error, 1)
	standby.kill()
	ended <- <-standby.ended
	standby.ended = ended
	rig.Check(t, <-p.start(t.Context(), "deploy one"))
	p.wantLine("loaded")
	p.wantLine("deploy one early undefined")
}

func TestScriptAroundCDKRunsAsItIs(t *testing.T) {
	p := synthesized(t, "#!/bin/sh\nexec node_modules/aws-cdk/bin/cdk \"$@\" --own\n")
	rig.Check(t, <-p.start(t.Context(), "deploy one"))
	p.wantLine("loaded")
	p.wantLine("deploy one --own early undefined")
}
