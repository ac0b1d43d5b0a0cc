package deploy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
)

// A Command is one run of the cdk command.
type Command struct {
	Args           []string
	Env            []string // laid over this process's own, as by [awsclient.Environ]
	Stdout, Stderr io.Writer
	// Standby, if set, is loaded during a synthesis, and makes the next run. Both must have the same Stdout and Stderr.
	Standby *Standby
}

// A Starter starts the cdk command, which stops if the context ends. The channel gets its result.
type Starter func(context.Context, Command) <-chan error

var projectsCDK = filepath.Join("node_modules", ".bin", "cdk")

// StartCDK is the Starter of the project's own cdk, or else of the one on PATH.
func StartCDK(ctx context.Context, c Command) <-chan error {
	program, err := exec.LookPath(projectsCDK)
	if err != nil {
		program = "cdk"
	}
	ended := c.Standby.take(ctx, c)
	if ended == nil {
		ended = startChild(exec.CommandContext(ctx, program, c.Args...), c)
	}
	if c.Standby != nil && c.Args[0] == "synth" {
		c.Standby.load(program, c)
	}
	done := make(chan error, 1)
	go func() {
		err := <-ended
		if errors.Is(err, exec.ErrNotFound) {
			err = errors.New("there is no cdk command in node_modules or on PATH; run npm install in the project's folder")
		} else if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			err = Failed(fmt.Errorf("cdk %s failed (%w); its output says why", c.Args[0], exit))
		}
		done <- err
	}()
	return done
}

// startChild runs a process with a command's variables and streams. The channel gets its result.
func startChild(cmd *exec.Cmd, c Command) <-chan error {
	cmd.Env = awsclient.Environ(c.Env)
	cmd.Stdout, cmd.Stderr = c.Stdout, c.Stderr
	cmd.WaitDelay = 5 * time.Second
	cmd.SysProcAttr = dieWithParent()
	ended := make(chan error, 1)
	go func() {
		// To Linux, the parent is the thread that started the child. While locked, no other goroutine can end that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		ended <- cmd.Run()
	}()
	return ended
}
