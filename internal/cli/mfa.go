package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/text/term"
)

// awsLoader returns the real LoadAWS of one command.
func awsLoader() func(ctx context.Context, profile, region string) (aws.Config, error) {
	mfa := &awsclient.MFA{Ask: askForCode}
	return func(ctx context.Context, profile, region string) (aws.Config, error) {
		return mfa.Load(ctx, config.WithSharedConfigProfile(profile), config.WithRegion(region))
	}
}

// askForCode opens the terminal itself, since stdin may carry a secret and stderr may go to a file.
func askForCode(_ context.Context, device, role string) (string, error) {
	if slices.Contains(os.Args, cobra.ShellCompRequestCmd) || slices.Contains(os.Args, cobra.ShellCompNoDescRequestCmd) {
		return "", errors.New("a shell's completion asks no questions")
	}
	keyboardName, screenName := "/dev/tty", "/dev/tty"
	if runtime.GOOS == "windows" {
		keyboardName, screenName = "CONIN$", "CONOUT$"
	}
	keyboard, err := os.Open(keyboardName)
	if err != nil {
		return "", fmt.Errorf("there is no terminal at which to ask for the code of %s; run the command at one, or put a session "+
			"in the AWS variables, as `aws configure export-credentials --format env` prints them", device)
	}
	defer keyboard.Close() //nolint:errcheck // opened for reading
	screen, err := os.OpenFile(screenName, os.O_WRONLY, 0)
	if err != nil {
		return "", fmt.Errorf("asking for the code of %s: %w", device, err)
	}
	defer screen.Close() //nolint:errcheck // it has no buffer
	fmt.Fprint(screen, term.Safe("MFA code for "+device+", to assume "+role+": "))
	code, err := bufio.NewReader(keyboard).ReadString('\n')
	if errors.Is(err, io.EOF) {
		err = errors.New("no code was given")
	}
	return code, err
}
