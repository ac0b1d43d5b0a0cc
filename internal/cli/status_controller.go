package cli

import (
	"github.com/holdfast/holdfast/internal/ops/status"
)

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

// describeController returns the version with any advice, or "" if there is no controller.
func (s *scope) describeController(controller status.Version) string {
	if advice := s.skewAdvice(controller); advice != "" {
		return string(controller) + ", which is " + advice
	}
	return string(controller)
}

// remarksOnController returns a row of a name, a label and a text, if there is a controller.
func (s *scope) remarksOnController(controller status.Version) [][]string {
	if controller == "" {
		return nil
	}
	return [][]string{{controllerRow, "version", s.describeController(controller)}}
}
