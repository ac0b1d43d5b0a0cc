package released

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/sandbox"
)

// A tape is every write to AWS that was made in a story, as it went over the wire. Played into another sandbox, any
// part of it from the start leaves the records, the stack and the tasks as the released code had left them.
type tape struct {
	// IDs holds the ids that were made up in that sandbox, by names that hold in any. Playing substitutes them.
	IDs    map[string]string `json:"ids"`
	Writes []write           `json:"writes"`
}

// A write is one successful call.
type write struct {
	At     time.Time `json:"at"`
	Person bool      `json:"person,omitempty"` // otherwise the controller made it
	// Target and JSON are those of a call in JSON, and Form is that of a call to CloudFormation.
	Target string          `json:"target,omitempty"`
	JSON   json.RawMessage `json:"json,omitempty"`
	Form   string          `json:"form,omitempty"`
	// Task is the id of the task that the call started, and ChangeSet that of the change set that it made.
	Task      string `json:"task,omitempty"`
	ChangeSet string `json:"changeSet,omitempty"`
}

// taped has the service of each action that goes on a tape.
var taped = map[string]string{
	"PutParameter": "ssm", "RegisterTaskDefinition": "ecs", "RunTask": "ecs", "StopTask": "ecs",
	"DeleteParameters": "ssm", "UpdateService": "ecs", "RegisterScalableTarget": "application-autoscaling",
	"UpdateStack": "cloudformation", "CancelUpdateStack": "cloudformation",
	"CreateChangeSet": "cloudformation", "ExecuteChangeSet": "cloudformation",
}

func (w write) action() string {
	if _, action, ok := strings.Cut(w.Target, "."); ok {
		return action
	}
	form, _ := url.ParseQuery(w.Form) // any other body has no action
	return form.Get("Action")
}

// parameter returns the last part of the name, and the value, of the parameter that was written, if one was.
func (w write) parameter(t *testing.T) (kind, value string) {
	if w.action() != "PutParameter" {
		return "", ""
	}
	var in struct{ Name, Value string }
	rig.Check(t, json.Unmarshal(w.JSON, &in))
	return path.Base(in.Name), in.Value
}

// record returns a client that adds its writes to the tape.
func (tp *tape) record(t *testing.T, next aws.HTTPClient, now func() time.Time, person bool) aws.HTTPClient {
	return smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
		w := write{At: now(), Person: person, Target: request.Header.Get("X-Amz-Target")}
		if body := peek(t, &request.Body); w.Target == "" {
			w.Form = string(body)
		} else {
			w.JSON = body
		}
		response, err := next.Do(request)
		if err == nil && response.StatusCode == http.StatusOK && taped[w.action()] != "" {
			answer := peek(t, &response.Body)
			w.Task, w.ChangeSet = w.startedTask(t, answer), w.madeChangeSet(t, answer)
			tp.Writes = append(tp.Writes, w)
		}
		return response, err
	})
}

// peek reads a body, and leaves it to be read again.
func peek(t *testing.T, body *io.ReadCloser) []byte {
	if *body == nil {
		return nil
	}
	content := rig.Must(io.ReadAll(*body))(t)
	*body = io.NopCloser(bytes.NewReader(content))
	return content
}

func (w write) startedTask(t *testing.T, answer []byte) string {
	if w.action() != "RunTask" {
		return ""
	}
	var out struct{ Tasks []struct{ TaskArn string } }
	rig.Check(t, json.Unmarshal(answer, &out))
	return path.Base(out.Tasks[0].TaskArn)
}

func (w write) madeChangeSet(t *testing.T, answer []byte) string {
	if w.action() != "CreateChangeSet" {
		return ""
	}
	var out struct {
		ID string `xml:"CreateChangeSetResult>Id"`
	}
	rig.Check(t, xml.Unmarshal(answer, &out))
	return out.ID
}

// play makes the first n writes again, each at its time. ids returns the sandbox's IDs so far.
func (tp tape) play(t *testing.T, account *rig.Account, ids func() map[string]string, n int) {
	today := map[string]string{}
	for _, w := range tp.Writes[:n] {
		account.Advance(w.At.Sub(account.Now()))
		for name, id := range ids() {
			if tp.IDs[name] != "" && id != "" {
				today[tp.IDs[name]] = id
			}
		}
		body := substitute(string(w.JSON), today, func(id string) string { return id }) +
			substitute(w.Form, today, url.QueryEscape)
		answer := w.send(t, account, body)
		if w.Task != "" {
			today[w.Task] = w.startedTask(t, answer)
		}
		if w.ChangeSet != "" {
			today[w.ChangeSet] = w.madeChangeSet(t, answer)
		}
	}
}

// substitute replaces ids, the longest first, since one may start with another.
func substitute(text string, today map[string]string, escape func(string) string) string {
	var old, pairs []string
	for id := range today {
		old = append(old, id)
	}
	slices.SortFunc(old, func(a, b string) int { return len(b) - len(a) })
	for _, id := range old {
		pairs = append(pairs, escape(id), escape(today[id]))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// send makes the call with the given body, and returns the answer.
func (w write) send(t *testing.T, account *rig.Account, body string) []byte {
	request := rig.Must(http.NewRequest(http.MethodPost, *account.CFN.Options().BaseEndpoint, strings.NewReader(body)))(t)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if w.Target != "" {
		request.Header.Set("Content-Type", "application/x-amz-json-1.1")
		request.Header.Set("X-Amz-Target", w.Target)
	}
	rig.Check(t, v4.NewSigner().SignHTTP(t.Context(), account.Credentials(account.Caller), request, "UNSIGNED-PAYLOAD",
		taped[w.action()], sandbox.Region, account.Now()))
	response, err := account.HTTPClient().Do(request)
	rig.Check(t, err)
	answer := rig.Must(io.ReadAll(response.Body))(t)
	rig.Check(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Fatalf("the sandbox refused the tape's %s: %s", w.action(), answer)
	}
	return answer
}
