package cli

import "github.com/holdfast/holdfast/internal/ops/status"

const controllerRow = "(controller)"

// skewAdvice says how a controller's version differs from this command's and what to do, or is "".
func (s *scope) skewAdvice(controller status.Version) string {
	own := "this command (" + s.Version + "); "
	switch controller.Against(s.Version) {
	case status.Older:
		return "older than " + own + "upgrade Holdfast in go.mod, and run: " + s.command("deploy")
	case status.Newer:
		return "newer than " + own + "upgrade the command"
	case status.Different:
		return "not the version of " + own + "build both from one commit, and run: " + s.command("deploy")
	default:
		return ""
	}
}

// renderController ends the view of one environment, if that has a controller.
func (v *statusVerb) renderController(controller status.Version) {
	if controller == "" {
		return
	}
	v.say("")
	if advice := v.skewAdvice(controller); advice != "" {
		v.say("controller version: %s, which is %s", string(controller), advice)
	} else {
		v.say("controller version: %s", string(controller))
	}
}
