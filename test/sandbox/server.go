package sandbox

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/test/sandbox/internal/lambdahost"
)

// Pace is how many times faster than modelled things happen in a served sandbox.
const Pace = 30

// A Server is a sandbox on the wall clock, behind a loopback port.
type Server struct {
	*Sandbox
	URL string

	http      *http.Server
	functions *lambdahost.Host
	closing   chan struct{}
	closeOnce sync.Once
	running   sync.WaitGroup
}

// Serve starts a bootstrapped sandbox on a loopback address, such as "127.0.0.1:0".
func Serve(addr string, options Options) (*Server, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if !net.ParseIP(host).IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address: the sandbox checks no signatures and runs programs; use 127.0.0.1:%s", addr, port)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}
	options.Invoke = nil
	s := &Server{Sandbox: New(options), URL: "http://" + listener.Addr().String(), closing: make(chan struct{})}
	s.endpoint = s.URL
	s.clock = clock{now: time.Now(), pace: Pace, wake: make(chan struct{}, 1)}
	s.functions = lambdahost.New(s.log)
	if options.Executable != nil {
		s.run = s.runAsProcess(options.Executable)
	}
	s.http = &http.Server{Handler: http.HandlerFunc(s.serveHTTP)}
	s.running.Go(func() { _ = s.http.Serve(listener) }) // ends at Close
	s.running.Go(s.keepTime)
	return s, nil
}

// Env returns the NAME=value pairs that point the cdk and aws commands and the
// SDKs at the sandbox, as its administrator, and keep them off the network.
func (s *Server) Env() []string {
	defer s.lock()()
	return append(s.clientEnv(Caller{}),
		"CDK_DISABLE_CLI_TELEMETRY=true",
		"CDK_DISABLE_VERSION_CHECK=true",
		"CDK_NOTICES=false",
	)
}

func (s *Server) clientEnv(c Caller) []string {
	keys, region := s.issueKeys(c), c.withDefaults().Region
	return []string{
		"AWS_ENDPOINT_URL=" + s.URL,
		"AWS_ENDPOINT_URL_S3=" + s.URL,
		"AWS_ACCESS_KEY_ID=" + keys.AccessKeyID,
		"AWS_SECRET_ACCESS_KEY=" + keys.SecretAccessKey,
		"AWS_SESSION_TOKEN=sandbox",
		"AWS_REGION=" + region,
		"AWS_DEFAULT_REGION=" + region,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// Close stops the server and its functions' processes.
func (s *Server) Close() {
	s.closeOnce.Do(func() {
		unlock := s.lock()
		close(s.closing)
		unlock()
		s.functions.Close()
		_ = s.http.Close() // only the listener can fail, and it is done with
		s.running.Wait()
	})
}

// keepTime fires timers while no request does.
func (s *Server) keepTime() {
	for {
		sleep := time.Hour
		unlock := s.lock()
		if len(s.timers) > 0 {
			sleep = time.Until(s.timers[0].at)
		}
		unlock()
		select {
		case <-s.closing:
			return
		case <-s.wake:
		case <-time.After(sleep):
		}
	}
}

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	for deadline := time.Now().Add(4 * time.Second); s.cdkIsWaiting(r, body) && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	answer := s.answer(r, body)
	maps.Copy(w.Header(), answer.header)
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body) // the client has gone
}

// cdkIsWaiting recognises the CDK CLI polling an operation that it started. It
// sleeps for seconds after each answer that is not final, so a slow answer is quicker.
func (s *Server) cdkIsWaiting(r *http.Request, body []byte) bool {
	defer s.lock()()
	caller, service := s.identify(r)
	if service != "cloudformation" || !strings.HasPrefix(caller.role(), bootstrapPrefix) {
		return false
	}
	form, err := url.ParseQuery(string(body))
	if err != nil || form.Get("Action") != "DescribeStacks" {
		return false
	}
	st := s.regionAt(location{caller.Account, caller.Region}).findStack(form.Get("StackName"))
	return st != nil && st.id == form.Get("StackName") && st.busy() && st.startedBy == caller.ARN
}

// runAsProcess runs functions outside the mutex, as child processes.
func (s *Server) runAsProcess(executable func([]byte) (string, error)) func(function, Invocation, func([]byte, error)) {
	programs := map[string]func() (string, error){}
	return func(f function, in Invocation, done func([]byte, error)) {
		select {
		case <-s.closing:
			return
		default:
		}
		if programs[f.codeHash] == nil {
			programs[f.codeHash] = sync.OnceValues(func() (string, error) { return executable(f.code) })
		}
		program, requestID := programs[f.codeHash], s.newUUID()
		var env []string
		for _, name := range sortedKeys(in.Env) {
			env = append(env, name+"="+in.Env[name])
		}
		env = append(append(env, "AWS_LAMBDA_FUNCTION_NAME="+in.Function), s.clientEnv(in.Caller)...)
		s.running.Go(func() {
			var result []byte
			path, err := program()
			if err == nil {
				result, err = s.functions.Invoke(lambdahost.Function{ARN: f.arn, Path: path, Env: env, Timeout: f.timeout}, requestID, in.Payload)
			}
			defer s.lock()()
			select {
			case <-s.closing:
			default:
				done(result, err)
			}
		})
	}
}
