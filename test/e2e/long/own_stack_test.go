package long

import (
	"errors"
	"fmt"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/sandbox"
)

const siteImage = "ghcr.io/acme/site:"

// A site is one of the hand-written apps, in a sandbox of its own.
type site struct {
	*rig.Served
	t    *testing.T
	kind string
}

func newSite(t *testing.T, kind string) site {
	t.Parallel()
	return site{rig.Serve(t), t, kind}
}

func (s site) args(command, note string) []string {
	return []string{command, "--app", rig.Build(s.t, "./test/e2e/apps"), "--output", rig.TempDir(s.t), "-c", "kind=" + s.kind, "-c", "note=" + note}
}

func (s site) deployArgs(note string) []string {
	return append(s.args("deploy", note), "--require-approval", "never")
}

// The control. Were this stack not reset, the other tests would prove nothing.
func TestNaiveStackIsResetByAnUnrelatedDeploy(t *testing.T) {
	s := newSite(t, "naive")
	s.CDK(s.deployArgs("one")...)
	s.ShipThroughECS("site", siteImage+"v2")
	s.Scale("site", 7)
	s.WantRunning("site", siteImage+"v2", 7)

	s.CDK(s.deployArgs("two")...)
	s.WantRunning("site", siteImage+"v1", 2)
}

func TestConstructAloneKeepsWhatItsPipelineShipped(t *testing.T) {
	s := newSite(t, "decoupled")
	ship := func(tag string) {
		s.ShipThroughECS("site", siteImage+tag)
		s.Put("/site/image", siteImage+tag)
		s.WantRunning("site", siteImage+tag, 7)
	}
	s.Put("/site/image", siteImage+"v1")
	s.CDK(s.deployArgs("one")...)
	s.WantRunning("site", siteImage+"v1", 2)
	s.Scale("site", 7)

	t.Log("a change to CloudFront leaves the shipped image running")
	ship("v2")
	s.CDK(s.deployArgs("two")...)
	rig.Contains(t, fmt.Sprint(s.Resource("site", "AWS::CloudFront::Distribution").Properties), "Comment:two")
	s.WantRunning("site", siteImage+"v2", 7)

	t.Log("a new value with an unchanged template is shipped, not skipped")
	s.Put("/site/image", siteImage+"v3")
	s.CDK(s.deployArgs("two")...)
	s.WantRunning("site", siteImage+"v3", 7)

	s.FailResource(func(_, _, resourceType string, op sandbox.Operation) error {
		if resourceType == "AWS::CloudFront::Distribution" && op == sandbox.Update {
			return errors.New("the distribution refuses the change")
		}
		return nil
	})
	t.Log("the limit: a deploy that fails before the stack has caught up goes back to CloudFormation's own revision")
	ship("v4")
	rig.Equal(t, s.TryCDK(s.deployArgs("three")...).Exit, 1)
	s.WantRunning("site", siteImage+"v3", 7)

	t.Log("the cure: the pipeline ends with a previous-template update")
	ship("v5")
	s.UpdateWithPreviousTemplate("site")
	rig.Equal(t, s.TryCDK(s.deployArgs("three")...).Exit, 1)
	s.WantRunning("site", siteImage+"v5", 7)
	s.WantNothingUnmodelled()
}

func TestGuardStopsTheCDKCommand(t *testing.T) {
	s := newSite(t, "overridden")
	s.Put("/site/image", siteImage+"v1")
	result := s.TryCDK(s.deployArgs("one")...)
	rig.Equal(t, result.Exit, 1)
	rig.Contains(t, result.Output(), says.ImageOverridden("/site/image"), "remove the override")
	rig.Equal(t, s.Stack("site").StackStatus, "")
}
