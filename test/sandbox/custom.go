package sandbox

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	lambdacfn "github.com/aws/aws-lambda-go/cfn"

	"github.com/holdfast/holdfast/test/sandbox/internal/wire"
)

func isCustom(typeName string) bool {
	return strings.HasPrefix(typeName, "Custom::") || typeName == "AWS::CloudFormation::CustomResource"
}

var customProvider = provider{
	untagged: true,
	put: func(r *region, res, old *resource) (wait, error) {
		if old == nil {
			return r.callProvider(res, lambdacfn.Event{RequestType: lambdacfn.RequestCreate})
		}
		return r.callProvider(res, lambdacfn.Event{RequestType: lambdacfn.RequestUpdate, OldResourceProperties: stringly(old.properties).(map[string]any)})
	},
	remove: func(r *region, res *resource) (wait, error) {
		return r.callProvider(res, lambdacfn.Event{RequestType: lambdacfn.RequestDelete})
	},
}

// A customResponse is what a function puts to its ResponseURL. Status is empty until it has.
type customResponse struct {
	Status, Reason, PhysicalResourceID string
	Data                               map[string]any
}

// callProvider invokes a custom resource's function and waits for its response.
// If the function never runs here, the resource is only recorded.
func (r *region) callProvider(res *resource, event lambdacfn.Event) (wait, error) {
	settings := struct {
		ServiceToken   string
		ServiceTimeout int
	}{ServiceTimeout: 3600}
	if err := wire.Decode(res.properties, &settings); err != nil {
		return nil, err
	}
	f := r.functions[settings.ServiceToken]
	if f == nil {
		return nil, invalid("Function not found: %s", settings.ServiceToken)
	}
	if !r.canRun(f) {
		r.logf("%s is only recorded: function %s does not run here", res.logicalID, f.name)
		res.physicalID = cmp.Or(res.physicalID, res.name)
		return nil, nil
	}
	event.RequestID, event.StackID = r.newUUID(), res.stack.id
	event.ResponseURL = r.endpoint + responsePath + event.RequestID
	event.ResourceType, event.LogicalResourceID, event.PhysicalResourceID = res.typeName, res.logicalID, res.physicalID
	event.ResourceProperties = stringly(res.properties).(map[string]any)
	answer := &customResponse{}
	r.responses[event.RequestID] = answer
	var crashed error
	r.invokeAsync(f.arn, mustJSON(event), func(err error) { crashed = err })
	// The function runs in real time, so its time limit is not shortened.
	deadline := r.now.Add(time.Duration(settings.ServiceTimeout) * time.Second)
	return func() (bool, error) {
		switch {
		case answer.Status != "":
			return true, answer.apply(res)
		case crashed != nil || r.now.After(deadline):
			return true, invalid("CloudFormation did not receive a response from your Custom Resource. Please check your logs for requestId [%s]. %v",
				event.RequestID, cmp.Or(crashed, invalid("It timed out.")))
		}
		return false, nil
	}, nil
}

func (answer *customResponse) apply(res *resource) error {
	if answer.PhysicalResourceID == "" {
		return invalid("Invalid PhysicalResourceId")
	}
	res.physicalID, res.attributes = answer.PhysicalResourceID, answer.Data
	if res.attributes == nil {
		res.attributes = map[string]any{}
	}
	if answer.Status != "SUCCESS" {
		return invalid("Received response status [%s] from custom resource. Message returned: %s", answer.Status, answer.Reason)
	}
	return nil
}

func (s *Sandbox) receiveResponse(token string, body []byte) response {
	answer, ok := s.responses[token]
	if !ok || json.Unmarshal(body, answer) != nil {
		return reply(http.StatusForbidden, "text/plain", []byte("unknown response URL, or not JSON\n"))
	}
	return reply(http.StatusOK, "text/plain", nil)
}

// stringly turns numbers and booleans into strings, as CloudFormation does for a custom resource.
func stringly(value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := map[string]any{}
		for key, member := range value {
			object[key] = stringly(member)
		}
		return object
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = stringly(item)
		}
		return items
	}
	text, _ := wire.Text(value)
	return text
}
