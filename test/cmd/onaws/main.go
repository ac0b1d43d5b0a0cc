// Onaws runs Holdfast's main story on a real AWS account, at that account's cost, and
// reports which way AWS's undocumented behaviour falls. See test/sandbox/README.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/test/harness/trial"
)

// slower is how many times as long as in the sandbox's model a wait may take on AWS.
const slower = 3

func main() {
	account := flag.String("account", "", "the `id` of the account that pays; the credentials must be its own")
	region := flag.String("region", "", "a bootstrapped `region` with at least three zones")
	clean := flag.String("clean", "", "only remove what is left of the trial with this `app` name")
	flag.Parse()
	if err := run(*account, *region, *clean); err != nil {
		fmt.Fprintln(os.Stderr, "\nonaws:", err)
		os.Exit(1)
	}
}

func run(account, region, clean string) error {
	if !regexp.MustCompile(`^\d{12}$`).MatchString(account) || region == "" || flag.NArg() > 0 {
		return errors.New("name the account, by its 12 digits, and the region: make test-aws ACCOUNT=111111111111 REGION=us-east-1")
	}
	ctx := context.Background()
	cfg, err := awsclient.Load(ctx, config.WithRegion(region))
	if err != nil {
		return err
	}
	t := &trial.Trial{Account: account, App: cmp.Or(clean, trial.NewApp()), AWS: cfg, Out: os.Stdout, Sleep: func(d time.Duration) { time.Sleep(slower * d) }}
	if clean != "" {
		if err := t.CheckAccount(ctx); err != nil {
			return err
		}
		return t.Clean(ctx)
	}
	if err := t.Ask(ctx, os.Stdin); err != nil {
		return err
	}
	// SIGPIPE is among them because an interrupt also ends a tee that the output goes through.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	if err := t.Run(ctx, append(trial.Probes, trial.Story, trial.Operations)...); err != nil {
		return errors.New("the trial did not go through; the summary above says where") // which would scroll away under the causes
	}
	return nil
}
