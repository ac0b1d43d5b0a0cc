package tasks

import (
	"regexp"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/live"
)

var outOfMemory = regexp.MustCompile(`OutOfMemory`)

// causes puts ECS's reasons in plain words. The first that matches counts: ECS starts
// its reason in the same way for a secret and for a registry's token.
var causes = []struct {
	reason *regexp.Regexp
	words  string
}{
	{outOfMemory, "out of memory"},
	{regexp.MustCompile(`(?i)CannotPullContainer|retrieve ecr registry auth|pull registry auth`), "cannot pull its image"},
	{regexp.MustCompile(`(?i)unable to (pull|retrieve) secret|fetching secret data`), "cannot read a secret"},
	{regexp.MustCompile(`(?i)download env files`), "cannot read an env file"},
	{regexp.MustCompile(`(?i)logger args|logging driver`), "cannot reach its log"},
	{regexp.MustCompile(`(?i)EFS utils|CannotCreateVolume`), "cannot mount a volume"},
	{regexp.MustCompile(`(?i)exec format error`), "built for another CPU architecture"},
	{regexp.MustCompile(`CannotStartContainer|CannotCreateContainer`), "cannot start its command"},
	{regexp.MustCompile(`(?i)failed ELB health checks`), "failed the load balancer's health check"},
	{regexp.MustCompile(`(?i)failed container health checks`), "failed its own health check"},
	{regexp.MustCompile(`(?i)scaling activity initiated`), "replaced or scaled in"},
	{regexp.MustCompile(`(?i)host EC2 .* (stopped|terminated)`), "its instance went away"},
}

var stopCodes = map[types.TaskStopCode]string{
	types.TaskStopCodeTaskFailedToStart:         "failed to start",
	types.TaskStopCodeUserInitiated:             "stopped on request",
	types.TaskStopCodeServiceSchedulerInitiated: "stopped by ECS",
	types.TaskStopCodeSpotInterruption:          "AWS took back its Spot capacity",
	types.TaskStopCodeTerminationNotice:         "AWS took back its capacity",
}

func causeOf(t types.Task, reason string, exitCode *int32) string {
	for _, cause := range causes {
		if cause.reason.MatchString(reason) {
			return cause.words
		}
	}
	const sigkill = 128 + 9
	switch {
	case stopCodes[t.StopCode] != "":
		return stopCodes[t.StopCode]
	case exitCode == nil:
		return "stopped"
	case *exitCode == sigkill:
		return "killed, perhaps for lack of memory"
	case *exitCode != 0:
		return "exited with an error"
	case live.OfService(t):
		return "exited, though it should keep running"
	}
	return "finished"
}
