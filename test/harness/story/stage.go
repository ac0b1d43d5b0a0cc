package story

import (
	"os/exec"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/sandbox"
)

// A Stage is where the story happens.
type Stage struct {
	App string
	// Config is the story's holdfast.yaml, with that app and repositories named after it.
	Config string
	Cloud  *rig.Cloud
	Hands
}

// Hands do what differs between the sandbox and a real account.
type Hands interface {
	// Command returns a command that runs in the module's folder, against the account.
	Command(program string, args ...string) *exec.Cmd
	// Push puts an image in ECR and returns it by digest. Its tag may say "crash" or "failon-smoke", as in test/sandbox/README.md.
	Push(repository, tag string) string
	// Log returns what helps to explain a failure of the controller.
	Log() string
}

// Tell runs the story in a new sandbox.
func Tell(n Narrator) { inSandbox(n, rig.Example(n), TellOn) }

// Operate runs [OperateOn] in a new sandbox.
func Operate(n Narrator) { inSandbox(n, OperationsConfig, OperateOn) }

func inSandbox(n Narrator, config string, tell func(Narrator, Stage)) {
	s := rig.Serve(n)
	tell(n, Stage{App: "shop", Config: config, Cloud: rig.NewCloud(n, s.Config(sandbox.Caller{}), s.Advance), Hands: s})
	s.WantNothingUnmodelled()
}
