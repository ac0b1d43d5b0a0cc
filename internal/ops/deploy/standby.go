package deploy

import (
	"context"
	_ "embed"
	"encoding/json"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
)

//go:embed standby.js
var standbyScript string

// A Standby is a cdk command that has loaded its code, and waits to be told what to do. Loading takes over half a
// second, which would otherwise pass while releases are held. Until it is told, it reads no assembly and makes no call.
type Standby struct {
	// Flags are shown to it early, since cdk chooses its colours as it loads.
	Flags Flags

	orders io.WriteCloser // nil unless a process is waiting
	kill   context.CancelFunc
	ended  <-chan error
}

// load starts the process, if the program is the one of the aws-cdk package. A script around that must run as it is.
func (s *Standby) load(program string, c Command) {
	program, _ = exec.LookPath(program)
	program, _ = filepath.Abs(program)
	program, _ = filepath.EvalSymlinks(program)
	if !strings.HasSuffix(filepath.ToSlash(program), "/aws-cdk/bin/cdk") {
		return
	}
	var life context.Context
	life, s.kill = context.WithCancel(context.Background())
	cmd := exec.CommandContext(life, "node", append([]string{"--eval", standbyScript, program}, s.Flags.args...)...)
	if orders, err := cmd.StdinPipe(); err == nil {
		s.orders, s.ended = orders, startChild(cmd, c)
	}
}

// take has the process run a command. It returns nil if no process is waiting, as when someone has killed it.
func (s *Standby) take(ctx context.Context, c Command) <-chan error {
	if s == nil || s.orders == nil || ctx.Err() != nil {
		return nil
	}
	order := struct {
		Args []string          `json:"args"`
		Env  map[string]string `json:"env"`
	}{c.Args, map[string]string{}}
	for _, variable := range awsclient.Environ(c.Env) {
		name, value, _ := strings.Cut(variable, "=")
		order.Env[name] = value
	}
	context.AfterFunc(ctx, s.kill)
	if err := json.NewEncoder(s.orders).Encode(order); err != nil {
		s.Close()
		return nil
	}
	_ = s.orders.Close() // fails only if the process has ended, which its result shows
	s.orders = nil
	return s.ended
}

// Close ends a process that is still waiting.
func (s *Standby) Close() {
	if s.orders != nil {
		s.kill()
		<-s.ended
		s.orders = nil
	}
}
