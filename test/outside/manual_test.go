//go:build outside

package outside

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/cli"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/deploy"
	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestEveryQuotedHoldfastLineParses(t *testing.T) {
	commands := manualCommands(t, "holdfast")
	for file, script := range workflowScripts(t) {
		commands = append(commands, commandsIn(file, script, "holdfast")...)
	}
	parses := func(args []string) (bool, string) {
		folder := filepath.Join(t.TempDir(), "work") // for the verbs that write files
		rig.Check(t, os.Mkdir(folder, 0o700))
		t.Chdir(folder)
		var out strings.Builder
		p := cli.ThisProcess("test")
		p.Stdin, p.Stdout, p.Stderr = strings.NewReader(""), &out, &out
		p.LoadAWS = func(context.Context, string, string) (aws.Config, error) {
			return aws.Config{}, errors.New("no account here")
		}
		p.StartCDK = func(context.Context, deploy.Command) <-chan error {
			done := make(chan error, 1)
			done <- errors.New("no project here")
			return done
		}
		return cli.Run(t.Context(), p, args) != 2 || !strings.Contains(out.String(), "Usage: "), out.String()
	}
	for _, stale := range []string{"relase api --env dev", "release api --env dev --image v1 --tag v1", "release api --image v1"} {
		if ok, _ := parses(strings.Fields(stale)); ok {
			t.Fatalf("the check lets %q through", stale)
		}
	}
	for _, c := range commands {
		if ok, out := parses(c.words[1:]); !ok {
			t.Errorf("%s\n%s", c, out)
		}
	}
}

// accountVerbs need nothing but an account: no file of the user's, and no terminal.
var accountVerbs = []string{"release", "rollback", "promote", "status", "history", "freeze", "unfreeze", "restart", "logs"}

// manualLinesRun runs the manual from top to bottom, as the administrator.
func (d deployed) manualLinesRun(t *testing.T) {
	account := rig.NewAccount(t, d.Sandbox, d.Caller)
	pushed := map[string]string{}
	push := func(tag string) string {
		if pushed[tag] == "" {
			pushed[tag] = account.Push("shop/api", tag)
		}
		return pushed[tag]
	}
	push("oldest")
	rig.Equal(t, account.Release(prodAPI.Environment.Service("web"), "oldest").State, record.Succeeded)
	for _, tag := range []string{"oldest", "older", "earlier", "current"} { // each of the manual's rollbacks goes back by one
		push(tag)
		for _, service := range []record.Service{devAPI, prodAPI} {
			rig.Equal(t, account.Release(service, tag).State, record.Succeeded)
		}
	}
	placeholders := strings.NewReplacer("REPOSITORY@sha256:DIGEST", push("current"), "STACK", prodAPI.StackName(),
		"ROLE", "arn:aws:iam::123456789012:role/cdk-hnb659fds-cfn-exec-role-123456789012-us-east-1")

	for _, c := range manualCommands(t, "holdfast", "aws") {
		words := strings.Split(placeholders.Replace(strings.Join(c.words, "\x00")), "\x00")
		switch {
		case words[0] == "aws" && (words[1] == "s3" || words[2] == "get-login-password"): // these have no skeleton
			continue
		case words[0] == "aws" && (words[1] != "ssm" || strings.Contains(c.String(), "$")):
			words = append(words, "--generate-cli-skeleton", "output") // checks the arguments, and makes no call
		case words[0] == "holdfast" && (!slices.Contains(accountVerbs, words[1]) || slices.Contains(words, "--follow") || slices.Contains(words, "--job")):
			continue
		}
		for i, word := range words[1:] {
			if (words[i] == "--image" || words[i] == "--value") && !strings.ContainsAny(word, ":/{$") {
				push(word)
			}
		}
		result := d.run(t, "", words...)
		t.Logf("%s: exit %d", c, result.Exit)
		if result.Exit != 0 {
			t.Errorf("%s\n%s", c, result.Output())
		}
	}
}
