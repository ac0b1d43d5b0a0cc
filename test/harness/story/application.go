package story

import (
	"regexp"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

// application gives the service a worker and a smoke test, and deploys through the holdfast command.
func (s *story) application() {
	s.Chapter("A release that meets holdfast deploy waits, and then moves every process")
	v6 := s.push("v6")
	s.edit("a worker process and a smoke test", "    port: 8080\n",
		"    port: 8080\n    processes: {mail: {command: [jobs]}}\n    postRelease: {command: [smoke]}\n")
	s.cdk("synth", "--quiet", "--context", "env=dev")
	deploy := s.start("deploy --env dev --yes", "--assembly", s.assembly)
	s.Until(func() bool { return len(s.Status(s.api).Pauses) > 0 }, func() string { return "the deploy's hold" })
	request := s.request(s.api, "v6")
	s.Until(func() bool { return s.Status(s.api).Next.Version == request }, func() string { return "the release to wait" })
	rig.Contains(s, s.Status(s.api).Next.Reason, says.AwaitsDeploy)
	s.Saw("meanwhile, the release is " + s.Status(s.api).Next.Reason)
	deploy(0, "releases are held", "Deployed "+s.api.StackName())
	s.ends(s.api, request, record.Succeeded)
	s.wantProcesses(v6)

	s.Chapter("An image and its new settings fail the smoke test, and go back together")
	s.push("v7-failon-smoke")
	config := s.config
	s.edit("a renamed variable", "LOG_LEVEL:", "VERBOSITY:")
	s.cdk("synth", "--quiet", "--context", "env=dev")
	s.start("deploy --env dev --yes --image api=v7-failon-smoke", "--assembly", s.assembly)(1,
		says.TaskFailed(says.PostRelease), says.TemplatePutBack(s.api.StackName()))
	s.wantApplied(`"Name":"LOG_LEVEL"`)
	s.wantProcesses(v6)
	s.config = config
}

func (s *story) wantProcesses(image string) {
	s.Helper()
	rig.Equal(s, s.Images(s.api.StackName()), []string{image, image})
	s.wantRunning(image, 7)
	s.Saw("api and api/mail are both on " + s.tags[image])
}

// cdkChatter matches the lines that cdk prints for each stack and resource, which would drown the story.
var cdkChatter = regexp.MustCompile(`^\S+: (start|success|creating)|^\S+ \(\S+\)|\S +\| |deploying\.\.\.|^arn:|[✅✨]|^Outputs:|^Stack ARN:|^\S+ = `)
