package says

// SetFailedToo is the command's line for the members that were taken back for another's fault.
func SetFailedToo(services string) string { return "so the set failed in " + services + " too" }

// DeployGone is in the reason of a request whose holdfast deploy went away before its stack's update.
const DeployGone = "ended, or stopped responding"
