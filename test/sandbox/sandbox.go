// Package sandbox is a model of the parts of AWS that an ECS deployment rests
// on. It exists because no emulator rolls an ECS service through a stack update,
// with the resets and rollbacks that make that dangerous.
//
// The model is a deterministic discrete-event simulation behind one mutex. [New]
// runs it on a fake clock for SDK clients in the same process; [Serve] runs it on
// the wall clock for the real cdk and aws commands. It knows nothing of the
// product that it tests. README.md says what is modelled and what is not.
package sandbox

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

// Account is the account of a caller that names none.
const Account = "123456789012"

// Region is the region of a caller that names none.
const Region = "us-east-1"

// Options configures a sandbox. The zero value runs no functions and logs nothing.
type Options struct {
	// Executable returns a program for this host that stands in for a function's
	// code, the zip from S3. Only Serve uses it. Nil: functions never run.
	Executable func(zip []byte) (path string, err error)
	// Invoke stands in for every function on the fake clock. Advance calls it, and
	// it may call the sandbox. Only New uses it. Nil: functions never run.
	Invoke func(Invocation) ([]byte, error)
	// Readings says which way AWS's undocumented behaviour falls.
	Readings Readings
	// Log receives function output and unsupported calls.
	Log io.Writer
}

// Readings has a switch for each behaviour that neither AWS's docs nor its source settle. The zero
// value is the likelier reading of each; code should be right under all of them.
type Readings struct {
	// ResolvedValueLagsUpdate keeps the old ResolvedValue until an update has completed.
	ResolvedValueLagsUpdate bool
	// ResolvedValueSurvivesRollback shows the failed update's ResolvedValue after a rollback.
	ResolvedValueSurvivesRollback bool
	// RollbackRereadsSSM resolves SSM-typed parameters anew for a rollback.
	RollbackRereadsSSM bool
	// BreakerIgnoresExits keeps containers that start and then exit out of the circuit
	// breaker's count. Their rollout hangs, or completes if nothing checks their health.
	BreakerIgnoresExits bool
	// DormantEditIsUpdate stores a template that changes no live resource or output,
	// such as an edit to a resource whose condition is false. Otherwise that is "no
	// updates", and the stack keeps its earlier template.
	DormantEditIsUpdate bool
	// NoUpdatesSpendsToken uses up the ClientRequestToken of an update that had nothing to do.
	NoUpdatesSpendsToken bool
	// UpdateReportsConfiguration gives an update a second UPDATE_IN_PROGRESS event of the stack
	// itself, with the detailed status CONFIGURATION_COMPLETE, when it begins to wait for a resource.
	UpdateReportsConfiguration bool
	// RoleAloneIsUpdate carries out an update that only names another role. Otherwise that
	// is "no updates", and the stack keeps its earlier role.
	RoleAloneIsUpdate bool
	// DeploymentBlocksScaleIn leaves a count above a scalable target's new maximum, unless
	// the service's deployment has completed.
	DeploymentBlocksScaleIn bool
	// ValidationRefusesUpdate has UpdateStack return an error for a template that fails
	// validation, and leave the stack alone. Otherwise the update starts, and rolls back.
	ValidationRefusesUpdate bool
	// KeptStepsAreRefused makes ECS refuse another strategy for a service that still has a canary or linear
	// configuration from an earlier update. Otherwise it checks only a configuration that is sent.
	KeptStepsAreRefused bool
}

// A Sandbox is safe for concurrent use.
type Sandbox struct {
	readings Readings
	log      io.Writer
	endpoint string
	// run starts a function and calls done, under the mutex, when it has ended.
	run func(f function, in Invocation, done func([]byte, error))

	mu sync.Mutex
	clock
	faults
	serial      int
	chain       chain // of the function that is running on the fake clock
	regions     map[location]*region
	identities  map[string]*identities // by account
	callers     map[string]Caller      // by access key
	buckets     map[string]map[string][]byte
	uploads     map[string]map[int][]byte // parts of S3 objects and ECR layers
	downloads   map[string][]byte         // by the token of a signed URL
	responses   map[string]*customResponse
	firing      map[string]bool // by alarm name
	dataStores  []*dataStore
	snapshots   []snapshot
	calls       []Call
	events      []Event
	published   []Notification
	unsupported []string
}

// New returns a bootstrapped sandbox on a fake clock: nothing happens in it
// between API calls until Advance.
func New(options Options) *Sandbox {
	s := &Sandbox{
		readings:   options.Readings,
		log:        io.Discard,
		endpoint:   "http://127.0.0.1:0", // nothing can listen here; only the in-memory transport answers
		clock:      clock{now: time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC), pace: 1},
		regions:    map[location]*region{},
		identities: map[string]*identities{},
		callers:    map[string]Caller{},
		buckets:    map[string]map[string][]byte{},
		uploads:    map[string]map[int][]byte{},
		downloads:  map[string][]byte{},
		firing:     map[string]bool{},
		responses:  map[string]*customResponse{},
	}
	if options.Log != nil {
		s.log = &lockedWriter{w: options.Log}
	}
	if options.Invoke != nil {
		s.run = s.runInProcess(options.Invoke)
	}
	return s
}

// lock takes the mutex, brings a wall clock up to date, and returns the unlock.
func (s *Sandbox) lock() (unlock func()) {
	s.mu.Lock()
	if s.wake != nil {
		s.runUntil(time.Now())
	}
	return s.mu.Unlock
}

// Unsupported lists, once each, the features that were asked for and are not modelled.
func (s *Sandbox) Unsupported() []string {
	defer s.lock()()
	return slices.Clone(s.unsupported)
}

// lacks records that a feature is not modelled, and returns the error for whoever asked.
func (s *Sandbox) lacks(feature string) error {
	if !slices.Contains(s.unsupported, feature) {
		s.unsupported = append(s.unsupported, feature)
	}
	s.logf("unsupported: %s", feature)
	return fail("SandboxUnsupported", "the sandbox does not model %s", feature)
}

func (s *Sandbox) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(s.log, "sandbox: "+format+"\n", args...) // nowhere to report a broken log
}

// newHex returns the next of a fixed sequence of ids, of up to 64 digits.
func (s *Sandbox) newHex(digits int) string {
	s.serial++
	return hash(fmt.Append(nil, s.serial))[:digits]
}

func (s *Sandbox) newUUID() string {
	h := s.newHex(32)
	return h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
}

func hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// lockedWriter lets the model and many child processes share one writer.
type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
