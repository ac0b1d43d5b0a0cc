package cli

import (
	"errors"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

type sender func(*http.Request) (*http.Response, error)

// A mishap is what becomes of one call on its way.
type mishap func(*http.Request, sender) (*http.Response, error)

var errReset = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}

func neverArrives(*http.Request, sender) (*http.Response, error) { return nil, errReset }

func hangs(r *http.Request, _ sender) (*http.Response, error) {
	select {
	case <-r.Context().Done():
		return nil, r.Context().Err()
	case <-time.After(20 * time.Second):
		return nil, errors.New("nothing ended the call")
	}
}

// arrives lets the call take effect before the mishap.
func arrives(then mishap) mishap {
	return func(r *http.Request, send sender) (*http.Response, error) {
		answer, err := send(r)
		if err != nil {
			return nil, err
		}
		_ = answer.Body.Close()
		return then(r, send)
	}
}

// befall has a mishap meet the next call of an operation.
func (w *world) befall(operation string, m mishap) {
	w.network = func(r *http.Request, send sender) (*http.Response, error) {
		if !strings.HasSuffix(r.Header.Get("X-Amz-Target"), "."+operation) {
			return send(r)
		}
		w.network = nil
		return m(r, send)
	}
}

// outage loses the answer to a call, and every call after it.
func (w *world) outage(r *http.Request, send sender) (*http.Response, error) {
	w.network = neverArrives
	return arrives(neverArrives)(r, send)
}

func (w *world) records() store.Records { return rig.Must(w.Store.Read(ctx, api))(w.t) }

func TestWriteWithNoAnswerIsMadeOnceAndFollowed(t *testing.T) {
	for name, m := range map[string]mishap{"it arrived": arrives(neverArrives), "it did not": neverArrives} {
		t.Run(name, func(t *testing.T) {
			w := released(t, "v1")
			w.befall("PutParameter", m)
			rig.Contains(t, w.holdfast(0, "release api --env dev --image v1").Stdout, "release 2 succeeded")
			rig.Equal(t, w.records().Desired.Version, 2)
			w.befall("PutParameter", m)
			w.holdfast(0, "freeze api --env dev --wait")
			rig.Equal(t, w.records().OwnFreeze.Version, 1)
		})
	}
}

func TestWriteThatCannotBeFoundIsSaidToBeInDoubt(t *testing.T) {
	for line, c := range map[string]struct{ operation, says string }{
		"release api worker --image v2": {"PutParameter", "No release was requested for: worker"},
		"freeze":                        {"PutParameter", "holdfast status"},
		"freeze api":                    {"PutParameter", "holdfast status"},
		"restart api":                   {"UpdateService", "holdfast status"},
	} {
		t.Run(line, func(t *testing.T) {
			w := released(t, "v1")
			w.befall(c.operation, w.outage)
			rig.Contains(t, w.holdfast(1, line+" --env dev").Stderr, "may have taken effect", c.says)
		})
	}
}

func TestRestartWithNoAnswerIsNotSentAgain(t *testing.T) {
	w := released(t, "v1")
	w.befall("UpdateService", arrives(neverArrives))
	rig.Equal(t, strings.Count(w.callsOf(func() { w.holdfast(1, "restart api --env dev") }), "UpdateService"), 1)
}

func TestWriteThatFindsNoServerIsNotInDoubt(t *testing.T) {
	w := released(t)
	w.network = func(r *http.Request, send sender) (*http.Response, error) {
		if strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".PutParameter") {
			return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
		}
		return send(r)
	}
	rig.Lacks(t, w.holdfast(2, "release api --env dev --image v1").Stderr, "may have")
}

func TestTimeoutCoversTheCallsBeforeTheWatching(t *testing.T) {
	for name, c := range map[string]struct {
		line, operation string
		mishap          mishap
		exit            int
		says            string
	}{
		"a read":                 {"release api --image v2", "GetParameters", hangs, 2, "ssm:GetParameters"},
		"a request that arrived": {"release api --image v2", "PutParameter", arrives(hangs), 1, says.ReleaseGoesOn},
		"a request that did not": {"release api --image v2", "PutParameter", hangs, 1, "may have taken effect"},
		"a freeze":               {"freeze api", "PutParameter", hangs, 1, "may have taken effect"},
		"a restart":              {"restart api", "UpdateService", hangs, 1, "may have taken effect"},
	} {
		t.Run(name, func(t *testing.T) {
			w := released(t, "v1")
			t.Parallel()
			w.befall(c.operation, c.mishap)
			rig.Contains(t, w.holdfast(c.exit, c.line+" --env dev --timeout 1s").Stderr, says.Timeout("1s"), c.says)
			if version := w.records().Desired.Version; version > 2 {
				t.Errorf("desired-image is at version %d; want the request written at most once", version)
			}
		})
	}
}
