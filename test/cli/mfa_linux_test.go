package cli

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/sandbox"
)

const (
	mfaDevice   = "arn:aws:iam::" + sandbox.Account + ":mfa/ann"
	mfaProfiles = `
[profile keys]
aws_access_key_id = PERSONAL
aws_secret_access_key = dummy
[profile work]
source_profile = keys
role_arn = arn:aws:iam::` + sandbox.Account + `:role/work
mfa_serial = ` + mfaDevice + `
[profile beyond]
source_profile = work
role_arn = arn:aws:iam::` + sandbox.Account + `:role/beyond
`
	mfaShop = `
app: shop
registry: {region: us-east-1}
services:
  api: {image: {ecr: shop/api}, exec: true, secrets: {DB_URL: {ssm: !Sub "/shop/${env}/db-url"}}}
environments:
  dev: {region: us-east-1, profile: work}
  prod: {region: us-east-1, profile: beyond}
`
)

// An mfaShell runs the real command, with profiles that need MFA, against a sandbox on a loopback port.
type mfaShell struct {
	*world
	program string
	env     []string
	session string // the access key that a right code gives

	mu       sync.Mutex
	requests []string // the code and the duration of each AssumeRole call with MFA
}

func newMFAShell(t *testing.T) *mfaShell {
	s := &mfaShell{world: newWorld(t, mfaShop), program: rig.Build(t, "./cmd/holdfast")}
	s.session = s.Credentials(sandbox.Caller{}).AccessKeyID
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.besideConfig(mfaShop)
	s.env = []string{
		"AWS_ENDPOINT_URL=" + server.URL, "AWS_EC2_METADATA_DISABLED=true", "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_CONFIG_FILE=" + rig.WriteFile(t, "config", mfaProfiles), "TMPDIR=" + t.TempDir(),
		"HTTPS_PROXY=" + server.URL, "HTTP_PROXY=" + server.URL, // so that a call which misses the endpoint goes no further
	}
	return s
}

// ServeHTTP answers AssumeRole on the wall clock, and takes only the code 123456. The sandbox answers the rest.
func (s *mfaShell) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.URL.Host != "" {
		s.t.Errorf("a call was meant for %s", r.URL.Host)
		w.WriteHeader(http.StatusForbidden)
		return
	}
	body, _ := io.ReadAll(r.Body)
	form, _ := url.ParseQuery(string(body))
	if form.Get("Action") != "AssumeRole" {
		r.Body = io.NopCloser(bytes.NewReader(body))
		(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: s.HTTPClient().Transport}).ServeHTTP(w, r)
		return
	}
	if form.Get("SerialNumber") == mfaDevice {
		s.requests = append(s.requests, form.Get("TokenCode")+" "+form.Get("DurationSeconds"))
		if form.Get("TokenCode") != "123456" {
			http.Error(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>MultiFactorAuthentication failed "+
				"with invalid MFA one time pass code.</Message></Error></ErrorResponse>", http.StatusForbidden)
			return
		}
	}
	fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId>
		<SecretAccessKey>secret</SecretAccessKey><SessionToken>token</SessionToken><Expiration>%s</Expiration>
		</Credentials></AssumeRoleResult></AssumeRoleResponse>`, s.session, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
}

// run gives the command a piped stdin and, if anything is to be typed, a terminal. It returns what that terminal showed.
func (s *mfaShell) run(exit int, typed, line string, env ...string) (result rig.Result, screen string) {
	s.t.Helper()
	cmd := exec.Command(s.program, strings.Fields(line)...)
	cmd.Stdin, cmd.SysProcAttr = strings.NewReader(s.piped), &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(append(env, "PATH="+os.Getenv("PATH")), s.env...)
	keyboard, device := openPseudoTerminal(s.t)
	if typed != "" {
		cmd.ExtraFiles, cmd.SysProcAttr.Setctty, cmd.SysProcAttr.Ctty = []*os.File{device}, true, 3
		rig.Must(keyboard.WriteString(typed + "\n\x04\x04"))(s.t) // a further question reads the end of input
	}
	shown := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(keyboard) // it ends with an error once the device is closed
		shown <- text
	}()
	result = rig.Run(s.t, cmd)
	rig.Check(s.t, device.Close())
	s.t.Logf("$ holdfast %s\n%s", line, result.Output())
	rig.Equal(s.t, result.Exit, exit)
	return result, string(<-shown)
}

func openPseudoTerminal(t *testing.T) (keyboard, device *os.File) {
	keyboard = rig.Must(os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0))(t)
	t.Cleanup(func() { _ = keyboard.Close() })
	var number uint32
	for _, request := range []uintptr{syscall.TIOCSPTLCK, syscall.TIOCGPTN} { // unlock it, and get its number
		_, _, errno := syscall.Syscall(syscall.SYS_IOCTL, keyboard.Fd(), request, uintptr(unsafe.Pointer(&number)))
		rig.Equal(t, errno, 0)
	}
	return keyboard, rig.Must(os.OpenFile(filepath.Join("/dev/pts", fmt.Sprint(number)), os.O_RDWR|syscall.O_NOCTTY, 0))(t)
}

func TestProfileWithMFA(t *testing.T) {
	s := newMFAShell(t)
	rig.Equal(t, s.Release(api, "v1").State, record.Succeeded)
	try := func(name string, test func(t *testing.T)) {
		t.Run(name, func(t *testing.T) {
			s.t, s.requests, s.piped = t, nil, ""
			test(t)
		})
	}
	const printIdentity = `echo "[$*] key=$AWS_ACCESS_KEY_ID/$AWS_SECRET_ACCESS_KEY/$AWS_SESSION_TOKEN profile=${AWS_PROFILE-unset}"`
	identity := "key=" + s.session + "/secret/token profile=unset"

	try("one code serves every environment", func(t *testing.T) {
		out, screen := s.run(0, "123456", "status")
		rig.Contains(t, out.Stdout, "v1 1/1", "no release")
		rig.Equal(t, strings.Count(screen, "MFA code for "+mfaDevice), 1)
		rig.Equal(t, s.requests, []string{"123456 3600"})
	})
	try("stdin is left to the verb", func(t *testing.T) {
		s.piped = "654321\nsecond line"
		s.run(0, "123456", "secret set api DB_URL --env dev")
		stored := rig.Must(s.SSM.GetParameter(ctx, &ssm.GetParameterInput{Name: new("/shop/dev/db-url"), WithDecryption: new(true)}))(t)
		rig.Equal(t, aws.ToString(stored.Parameter.Value), s.piped)
	})
	try("with no terminal it says what to do", func(t *testing.T) {
		s.piped = "123456\n"
		out, _ := s.run(2, "", "history api --env dev")
		rig.Contains(t, out.Stderr, mfaDevice, "no terminal", "aws configure export-credentials")
		rig.Lacks(t, out.Stderr, "Set it up")
	})
	try("a wrong code is tried once", func(t *testing.T) {
		out, screen := s.run(2, "111111", "status")
		rig.Contains(t, out.Output(), "invalid MFA one time pass code")
		rig.Equal(t, [2]int{strings.Count(screen, "MFA code"), len(s.requests)}, [2]int{1, 1})
		out, _ = s.run(2, "hunter2", "history api --env dev")
		rig.Contains(t, out.Stderr, "six digits")
		rig.Lacks(t, out.Stderr, "hunter2")
	})
	try("completion asks nothing", func(t *testing.T) {
		_, screen := s.run(0, "123456", "__complete history --env dev a")
		rig.Lacks(t, screen, "MFA")
	})
	try("cdk gets the session", func(t *testing.T) {
		changed := rig.TempDir(t)
		synthesize(t, rig.Edit(t, mfaShop, "dev: {", "dev: {network: {flowLogs: true}, "), changed, "")
		standIns(t, printIdentity+`; if [ "$1" = synth ]; then /bin/cp -R `+changed+`/. "$4"; fi`, "cdk")
		out, _ := s.run(0, "123456", "deploy --env dev --yes", "AWS_PROFILE=work")
		rig.Contains(t, out.Stdout, "[synth", "[deploy")
		rig.Equal(t, strings.Count(out.Stdout, "--profile=] "+identity), 2) // the empty flag overrides a profile in cdk.json
		rig.Equal(t, len(s.requests), 1)
	})
	try("the AWS CLI gets the session", func(t *testing.T) {
		standIns(t, printIdentity, "aws", "session-manager-plugin")
		out, _ := s.run(0, "123456", "exec api --env dev")
		rig.Contains(t, out.Stdout, "--region us-east-1] "+identity)
	})
}
