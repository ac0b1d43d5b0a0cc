// Package plan checks holdfast plan. Where it can, a test goes on to deploy the change
// in the sandbox, and confirms that what the plan said is what happened.
package plan

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/cli"
	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

func TestMain(m *testing.M) { synth.MainUnvalidated(m) }

// A shell runs holdfast with some credentials, or with none.
type shell struct {
	t           *testing.T
	credentials func() aws.Config
}

func (s shell) holdfast(exit int, args ...string) rig.Result {
	s.t.Helper()
	var stdout, stderr strings.Builder
	got := cli.Run(context.Background(), cli.Process{
		Stdout: &stdout, Stderr: &stderr, Now: time.Now, Getenv: func(string) string { return "" },
		LoadAWS: func(context.Context, string, string) (aws.Config, error) {
			if s.credentials == nil {
				s.t.Fatal("the command looked for credentials")
			}
			return s.credentials(), nil
		},
	}, args)
	if !slices.Contains(args, "--json") || got != exit {
		s.t.Logf("$ holdfast %s\n%s%s", strings.Join(args, " "), &stdout, &stderr)
	}
	rig.Equal(s.t, got, exit)
	return rig.Result{Stdout: stdout.String(), Stderr: stderr.String(), Exit: got}
}

// A result is one plan, as data and as text.
type result struct {
	plan.Plan
	text string
}

func (s shell) plan(exit int, args ...string) (r result) {
	s.t.Helper()
	args = append([]string{"plan"}, args...)
	r.text = s.holdfast(exit, args...).Stdout
	rig.Check(s.t, json.Unmarshal([]byte(s.holdfast(exit, append(args, "--json")...).Stdout), &r.Plan))
	for _, danger := range r.Dangers {
		if !slices.Contains(plan.DangerKinds, danger.Kind) {
			s.t.Errorf("kinds.go does not declare %s as a danger, so deploy --allow would warn of it", danger.Kind)
		}
	}
	return r
}

// verdicts returns those of a service's image, tasks and count.
func (r result) verdicts(name string) string {
	s := r.service(name)
	return fmt.Sprint(s.Image.Verdict, " ", s.Tasks.Verdict, " ", s.Count.Verdict)
}

func (r result) service(name string) plan.Service {
	return r.Services[slices.IndexFunc(r.Services, func(s plan.Service) bool { return s.Name == name })]
}

func kinds(findings []plan.Finding) string {
	var all []string
	for _, f := range findings {
		all = append(all, string(f.Kind))
	}
	return strings.Join(all, " ")
}

// assemble writes a cloud assembly of templates, for stacks named one, two and three.
func assemble(t *testing.T, templates ...string) string {
	t.Helper()
	dir := rig.TempDir(t)
	var artifacts []string
	for i, body := range templates {
		name := []string{"one", "two", "three"}[i]
		rig.Check(t, os.WriteFile(filepath.Join(dir, name+".json"), []byte(body), 0o600))
		artifacts = append(artifacts, fmt.Sprintf(`%q: {"type": "aws:cloudformation:stack", "environment": "aws://123456789012/us-east-1", "properties": {"templateFile": "%[1]s.json"}}`, name))
	}
	rig.Check(t, os.WriteFile(filepath.Join(dir, "manifest.json"), []byte(`{"version": "48.0.0", "artifacts": {`+strings.Join(artifacts, ",")+`}}`), 0o600))
	return dir
}

// edited plans, with no credentials, the change that pairs of old and new text make to a template.
func edited(t *testing.T, exit int, template string, edits ...string) result {
	t.Helper()
	return shell{t: t}.plan(exit, "--base", assemble(t, template), "--assembly", assemble(t, edit(t, template, edits...)))
}

func edit(t *testing.T, text string, edits ...string) string {
	t.Helper()
	for pair := range slices.Chunk(edits, 2) {
		text = rig.Edit(t, text, pair[0], pair[1])
	}
	return text
}
