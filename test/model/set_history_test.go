package model

import (
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecr"
	"pgregory.net/rapid"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/internal/engine/machine"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
	"github.com/holdfast/holdfast/workload"
)

// A commit is the shape of the histories with several services. Each has these, in the order of the bits of a mask:
// api has a task before and after its rollout, and front has neither.
// web has one before, has a released sidecar and a job, and is released after api.
const commit shape = "several services"

var team = []string{"api", "web", "front"}

// A setHistory is everything that happens to them.
type setHistory struct {
	Readings sandbox.Readings
	Faults   faults
	Moves    []setMove
}

type setMove struct {
	After time.Duration
	Kind  string
	// Of is the service that it is for. In a set, that one is written first, and has the Flaw.
	Of string
	// Without is the one that a set or a deploy leaves out, if any.
	Without string
	Flaw    string
	// Gap is the time between the writes of a set.
	Gap  time.Duration
	N    int
	Upon machine.Phase // of that service's active release
}

const (
	releaseSet    = "release a set"
	releaseAlone  = "release one service"
	repeatSet     = "release a set with the id of the last"
	deleteStatus  = "delete the status"
	breakStack    = "deploy a change that fails, with the rollback off"
	reverseOrder  = "deploy only api, from a config in which it is released after web"
	stopRegistry  = "the registry is down for a minute"
	deleteVerdict = "delete the verdicts"
)

// What can be wrong with one member. The first four are in the tag of its image.
const (
	crashes     = "crash"
	badTask     = "badtask"
	badTest     = "failon-smoke"
	hangs       = "hangtask"
	notPushed   = "its image does not exist"
	notWritten  = "the command is killed before it writes this one"
	writtenLate = "it is written after three minutes"
	unchanged   = "its image runs already" // which is no flaw
	noUpdate    = "cdk cannot start its stack's update"
	badSchedule = "the schedule of its job cannot be updated"
)

var setHistories = rapid.Custom(func(t *rapid.T) (h setHistory) {
	h.Readings, h.Faults = drawWorld(t)
	kinds := []string{
		releaseSet, releaseSet, releaseSet, releaseSet, releaseSet, releaseSet, repeatSet, releaseAlone, rollBack, cancel, cancel,
		freeze, unfreeze, unfreeze, deployHolding, deployImage, deployImage, killDeploy, killController, deploy, holdCount,
		deleteStatus, deleteStatus, deleteVerdict, breakStack, cancelByHand,
	}
	flaws := []string{"", "", "", "", "", "", unchanged, crashes, badTask, badTest, hangs, notPushed, notWritten, writtenLate, noUpdate, badSchedule}
	phases := []machine.Phase{"", "", "", machine.Migrating, machine.Ready, machine.RollingOut, machine.Checking, machine.Passed, machine.Passed,
		machine.AwaitingDeploy, machine.Concluding, machine.Completing, machine.RestoringToFail}
	h.Moves = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) setMove {
		return setMove{
			After: rapid.SampledFrom(append(pauses, 5*time.Minute, 5*time.Minute)).Draw(t, "after"), Kind: rapid.SampledFrom(kinds).Draw(t, "kind"),
			Of: rapid.SampledFrom(team).Draw(t, "of"), Without: rapid.SampledFrom(append([]string{"", ""}, team...)).Draw(t, "without"),
			Flaw: rapid.SampledFrom(flaws).Draw(t, "flaw"), Gap: rapid.SampledFrom(pauses[:6]).Draw(t, "gap"),
			N: rapid.IntRange(0, 7).Draw(t, "n"), Upon: rapid.SampledFrom(phases).Draw(t, "upon"),
		}
	}), 3, 9).Draw(t, "moves")
	if rapid.IntRange(0, 4).Draw(t, "new") > 0 { // otherwise the first set creates the ECS services
		h.Moves[0].After += 4 * time.Minute
		h.Moves[0].Upon = ""
		h.Moves = slices.Insert(h.Moves, 0, setMove{Kind: releaseSet, Of: "api"})
	}
	return h
})

// members returns the services of a set or a deploy, the move's own first.
func (m setMove) members() []string {
	others := slices.DeleteFunc(slices.Clone(team), func(name string) bool { return name == m.Of || name == m.Without })
	if m.N%2 == 1 {
		slices.Reverse(others)
	}
	return append([]string{m.Of}, others...)
}

// The variants 0 and 1 are for holdfast deploy.
const plainVariant, reversed = 2, 3

func teamAssembly(t rig.T, n int) synth.Assembly {
	return cachedAssembly(t, variant{commit, n}, func(app awscdk.App) {
		cluster, controller := buildShared(app)
		var first awscdk.Stack
		for _, name := range team {
			stack := awscdk.NewStack(app, new(controller.StackName(name)), nil)
			props := &constructs.DecoupledServiceProps{
				Cluster: cluster, ImageParameter: controller.ImageParameter(name), WaitForFirstRelease: true,
				Repository: constructs.Repository{ECR: awsecr.Repository_FromRepositoryName(stack, new("Repository"), new("api"))},
				Settings:   workload.Settings{Deployment: workload.Deployment{Timeout: 10 * time.Minute}},
			}
			props.Env = map[string]string{"VARIANT": fmt.Sprint(n)}
			if name != "front" {
				props.PreRelease = &workload.PreRelease{Command: []string{"migrate"}, Timeout: 8 * time.Minute}
			}
			switch name {
			case "api":
				if n == reversed {
					props.ReleaseAfter = []string{"web"}
				}
				props.PostRelease, first = &workload.PostRelease{Command: []string{"smoke"}}, stack
			case "web":
				if n != reversed {
					props.ReleaseAfter = []string{"api"}
				}
				props.Sidecars, props.SidecarRepositories = map[string]workload.Sidecar{"proxy": {}}, map[string]constructs.Repository{"proxy": props.Repository}
				props.Jobs = map[string]workload.Job{"report": {
					When: workload.When{Schedule: "cron(0 3 29 2 ? *)"}, Command: []string{"report"}, Overlap: workload.SkipOverlap,
				}}
				stack.AddStackDependency(first, nil) // as allowFrom makes one
			}
			controller.Manage(constructs.NewDecoupledService(stack, "Service", props))
		}
	})
}
