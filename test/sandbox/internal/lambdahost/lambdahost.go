// Package lambdahost runs Lambda functions as child processes that speak the
// runtime API, so that the program under test is the one that would be deployed.
package lambdahost

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// concurrency is Lambda's limit for a new account.
const concurrency = 10

// A Function is a program and its configuration.
type Function struct {
	ARN, Path string
	Env       []string
	Timeout   time.Duration
}

// A Host keeps processes warm between invocations, as Lambda does.
type Host struct {
	output  io.Writer
	ctx     context.Context
	cancel  context.CancelFunc
	slots   chan struct{}
	running sync.WaitGroup

	mu   sync.Mutex
	warm map[string][]*process
}

// New returns a host whose functions print to output, which must be safe for concurrent use.
func New(output io.Writer) *Host {
	ctx, cancel := context.WithCancel(context.Background())
	return &Host{output: output, ctx: ctx, cancel: cancel, slots: make(chan struct{}, concurrency), warm: map[string][]*process{}}
}

// Close kills every process and waits for it.
func (h *Host) Close() {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	h.running.Wait()
}

// Invoke hands the payload to an idle or new process, and returns its answer.
func (h *Host) Invoke(f Function, requestID string, payload []byte) ([]byte, error) {
	h.slots <- struct{}{}
	defer func() { <-h.slots }()
	key := f.Path + "\x00" + strings.Join(f.Env, "\x00")
	p, err := h.acquire(key, f)
	if err != nil {
		return nil, err
	}
	timeout := time.NewTimer(f.Timeout)
	defer timeout.Stop()
	p.requests <- request{requestID, payload, time.Now().Add(f.Timeout)}
	select {
	case answer := <-p.answers:
		h.mu.Lock()
		defer h.mu.Unlock()
		if !answer.fatal {
			h.warm[key] = append(h.warm[key], p)
		}
		return answer.body, answer.err
	case <-p.exited:
		return nil, errors.New("the runtime exited without an answer")
	case <-timeout.C:
		p.kill()
		<-p.exited
		return nil, fmt.Errorf("task timed out after %s", f.Timeout)
	}
}

func (h *Host) acquire(key string, f Function) (*process, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.ctx.Err(); err != nil {
		return nil, err
	}
	if warm := h.warm[key]; len(warm) > 0 {
		h.warm[key] = warm[1:]
		return warm[0], nil
	}
	return h.start(f)
}

type request struct {
	id       string
	payload  []byte
	deadline time.Time
}

type answer struct {
	body  []byte
	err   error
	fatal bool // the process is about to exit
}

type process struct {
	arn      string
	requests chan request
	answers  chan answer
	exited   chan struct{}
	kill     context.CancelFunc
}

func (h *Host) start(f Function) (*process, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(h.ctx)
	p := &process{f.ARN, make(chan request, 1), make(chan answer, 1), make(chan struct{}), kill}
	command := exec.CommandContext(ctx, f.Path)
	command.Env = append(slices.Clone(f.Env), "AWS_LAMBDA_RUNTIME_API="+listener.Addr().String())
	command.Stdout, command.Stderr = h.output, h.output
	if err := command.Start(); err != nil {
		kill()
		return nil, errors.Join(err, listener.Close())
	}
	server := &http.Server{Handler: p}
	h.running.Go(func() { _ = server.Serve(listener) }) // ends when closed below
	h.running.Go(func() {
		_ = command.Wait() // Invoke reports an exit that matters
		_ = server.Close()
		kill()
		close(p.exited)
	})
	return p, nil
}

// ServeHTTP is the runtime API for one process.
func (p *process) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, "/invocation/next") {
		select {
		case next := <-p.requests:
			w.Header().Set("Lambda-Runtime-Aws-Request-Id", next.id)
			w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(next.deadline.UnixMilli(), 10))
			w.Header().Set("Lambda-Runtime-Invoked-Function-Arn", p.arn)
			_, _ = w.Write(next.payload) // a process that is gone shows as an exit
		case <-r.Context().Done():
		}
		return
	}
	body, err := io.ReadAll(r.Body)
	result := answer{body: body, err: err}
	if strings.HasSuffix(r.URL.Path, "/error") {
		panicked := strings.Contains(string(body), `"stackTrace"`)
		result = answer{err: errors.New(string(body)), fatal: panicked || strings.HasSuffix(r.URL.Path, "/init/error")}
	}
	select {
	case p.answers <- result:
		w.WriteHeader(http.StatusAccepted)
	case <-r.Context().Done():
	}
}
