package cli

import "github.com/spf13/cobra"

// topics returns the pages of help that are about no one verb, or too long for its own.
func topics() []*cobra.Command {
	return []*cobra.Command{
		{Use: "credentials", Short: "Profiles, regions and MFA", Long: credentialsTopic},
		{Use: "console", Short: "What to expect of run --interactive", Long: consoleTopic},
		{Use: "exit-codes", Short: "What each exit code means", Long: exitCodesTopic},
		{Use: "json", Short: "What scripts can rely on in --json", Long: jsonTopic},
	}
}

const credentialsTopic = `Credentials come from --profile, then from AWS_PROFILE or credentials in environment variables,
then from the environment's profile in ./holdfast.yaml, and then from the rest of the AWS SDK's
chain. The file gives a profile and a region only if it is valid, and is for this app.
holdfast deploy passes both to cdk. A plain cdk command takes neither from the file.

If the file gives the environment another account than that of your credentials, the command
does nothing, and exits with 2.

If a profile has role_arn and mfa_serial, the command asks for the code at the terminal, once for
each role. It stores the session nowhere. To use one code for many commands, or where there is
no terminal, put a session in your shell's variables:

  eval "$(aws configure export-credentials --profile prod --format env)"`

const consoleTopic = `holdfast run --interactive starts a task, enters it with ECS Exec, and stops it when you leave.
The service does not need exec: true. Your machine needs the AWS CLI and its session-manager-plugin,
and the image needs /bin/sh and sleep.

Your command runs as root, and readOnlyRoot is off. The image's entry point does not run, so any
variable that it sets is missing. To expand the container's variables, use sh -c.

If the command cannot stop the task, it ends by itself a minute after the session, or after 10 minutes
if nobody has entered it. AWS ends a session that has been idle for 20 minutes. No console lasts
more than 12 hours. Work in the background ends with the task, so run long work without --interactive.

ECS does not pass on your command's exit code, so the code is 0 after a session. It is 1 after
an interrupt, or if the task ended early or could not be stopped. It is 2 if no session could be opened.`

const exitCodesTopic = `Every command ends with one of these:

  0  The command succeeded.
  1  The command ran, and the answer is no.
  2  The command could not run.

The code is 1 if a release or a restart failed or was refused, or if the command stopped waiting
before there was a result. It is also 1 if a write got no answer from AWS, and may have taken
effect. Run holdfast status before you try again. Each verb's help names its other cases.

The code is 2 if the command line is wrong, a name is unknown, or AWS returned an error. It is
also 2 if the command could not write to stdout, even after a release that succeeded.`

const jsonTopic = `With --json, a verb prints its data on stdout as JSON. Progress, warnings and errors stay on stderr.
Later versions only add fields. Times are in RFC 3339. The manual gives each verb's shape.`
