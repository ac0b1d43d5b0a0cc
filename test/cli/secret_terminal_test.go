//go:build linux

package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	xterm "golang.org/x/term"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

// A terminal is a real pseudo-terminal. The test types at the keyboard, and the command reads the line.
type terminal struct {
	t              *testing.T
	keyboard, line *os.File
}

func newTerminal(t *testing.T) terminal {
	keyboard, line := openPseudoTerminal(t)
	t.Cleanup(func() { _ = line.Close() })
	return terminal{t, keyboard, line}
}

func (term terminal) settings() xterm.State {
	return *rig.Must(xterm.GetState(int(term.line.Fd())))(term.t)
}

func (term terminal) press(keys string) { rig.Must(term.keyboard.WriteString(keys))(term.t) }

// awaitReader types a key and erases it, and returns once the command has read both. Later keys cannot count as early.
func (term terminal) awaitReader() {
	term.press("x\x15")
	for fd := int(term.line.Fd()); ; time.Sleep(time.Millisecond) {
		var unread syscall.FdSet
		unread.Bits[fd/64] = 1 << (fd % 64)
		if n, err := syscall.Select(fd+1, &unread, nil, nil, &syscall.Timeval{}); err == nil && n == 0 {
			return
		}
	}
}

// leftOver returns what the shell would read next.
func (term terminal) leftOver() string {
	fd, left := int(term.line.Fd()), make([]byte, 4096)
	rig.Must(xterm.MakeRaw(fd))(term.t)
	rig.Check(term.t, syscall.SetNonblock(fd, true))
	n, err := syscall.Read(fd, left)
	if errors.Is(err, syscall.EAGAIN) {
		return ""
	}
	return string(left[:rig.Must(n, err)(term.t)])
}

func TestPromptStoresTheWholeValueOrNothing(t *testing.T) {
	const config = "app: shop\nenvironments: {dev: {region: us-east-1}}\n" +
		"services: {web: {image: {repository: ghcr.io/acme/web}, secrets: {KEY: {secretsManager: shop/key}}}}\n"
	const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	served, program := rig.Serve(t), rig.Build(t, "./cmd/holdfast")
	secrets, folder := secretsmanager.NewFromConfig(served.Config(served.Caller)), filepath.Dir(rig.WriteFile(t, "holdfast.yaml", config))
	rig.Must(secrets.CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: new("shop/key")}))(t)
	long, pem := strings.Repeat("hunter2345", 500), "-----BEGIN KEY-----\r"+strings.Repeat("hunter\r", 2000)+"-----END KEY-----"

	for _, c := range []struct {
		name string
		// early comes before the command starts, keys at the prompt, and late after a pause.
		early, keys, late string
		stored, refusal   string
	}{
		{name: "5,000 characters", keys: long + "\r", stored: long},
		{name: "more than a secret holds", keys: strings.Repeat(long, 14) + "\r", refusal: says.ValueTooLong},
		{name: "a marked paste", keys: pasteStart + "\uFEFFhunter\t2" + pasteEnd + "\r", stored: "hunter\t2"},
		{name: "a marked paste with its line break", keys: pasteStart + "hunter2\r\n" + pasteEnd, stored: "hunter2"},
		{name: "corrections", keys: "wrong\x15hunteré\x7f2\r", stored: "hunter2"},
		{name: "an arrow key", keys: "hunter\x1b[D2\r", refusal: "such as an arrow"},
		{name: "several lines", keys: pem, refusal: "more than one line"},
		{name: "several lines, slowly", keys: pasteStart + "hunter\r", late: pem + pasteEnd, refusal: "more than one line"},
		{name: "Ctrl-C", keys: "hunter\x03", refusal: "interrupted"},
		{name: "Ctrl-D", keys: "\x04", refusal: says.ValueEmpty},
		{name: "a short value before the prompt", early: "early\r", stored: "early"},
		{name: "a long value before the prompt", early: strings.Repeat("early", 1000) + "\r", refusal: "before the prompt"},
	} {
		t.Run(c.name, func(t *testing.T) {
			rig.Must(secrets.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: new("shop/key"), SecretString: new("old")}))(t)
			term := newTerminal(t)
			var screen strings.Builder
			var watching sync.WaitGroup
			watching.Go(func() { _, _ = io.Copy(&screen, term.keyboard) }) // it ends with an error, once the line is closed
			before := term.settings()
			term.press(c.early)

			cmd := served.Command(program, "secret", "set", "web", "KEY", "--env", "dev", "--timeout", "1m")
			cmd.Dir, cmd.Stdin, cmd.SysProcAttr = folder, term.line, &syscall.SysProcAttr{Setsid: true, Setctty: true}
			wait := rig.Start(t, cmd)
			for giveUp := time.Now().Add(time.Minute); c.keys != "" && term.settings() == before; time.Sleep(time.Millisecond) {
				if time.Now().After(giveUp) {
					t.Fatal("no prompt: ", wait().Output())
				}
			}
			if c.keys != "" {
				term.awaitReader()
			}
			term.press(c.keys)
			if c.late != "" {
				time.Sleep(time.Second)
				go term.keyboard.WriteString(c.late) //nolint:errcheck // it blocks if the command has stopped reading
			}
			result := wait()

			stored := *rig.Must(secrets.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: new("shop/key")}))(t).SecretString
			if c.refusal != "" {
				rig.Equal(t, result.Exit, 2)
				rig.Contains(t, result.Stderr, c.refusal)
				c.stored = "old"
			}
			if stored != c.stored {
				t.Errorf("stored %d bytes, %.20q; want %d, %.20q\n%s", len(stored), stored, len(c.stored), c.stored, result.Output())
			}
			rig.Equal(t, term.settings() == before, true)
			rig.Equal(t, term.leftOver(), "")
			rig.Check(t, term.line.Close())
			watching.Wait()
			rig.Lacks(t, screen.String()+result.Output(), "hunter")
		})
	}
}
