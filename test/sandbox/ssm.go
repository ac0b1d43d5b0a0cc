package sandbox

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
)

const keptVersions = 100

var ssmOperations = operations{
	"DeleteParameter":     handle(deleteParameter),
	"DeleteParameters":    handle(deleteParameters),
	"DescribeParameters":  handle(describeParameters),
	"GetParameter":        handle(getParameter),
	"GetParameterHistory": handle(getParameterHistory),
	"GetParameters":       handle(getParameters),
	"GetParametersByPath": handle(getParametersByPath),
	"PutParameter":        handle(putParameter),
}

type parameter struct {
	versions []ssmtypes.ParameterHistory // oldest first, never empty
}

func (p *parameter) latest() ssmtypes.ParameterHistory { return p.versions[len(p.versions)-1] }

// splitSelector parts "name:version", where the name may be an ARN.
func splitSelector(reference string) (name, selector string) {
	if strings.HasPrefix(reference, "arn:") {
		_, reference, _ = strings.Cut(reference, ":parameter")
	}
	name, selector, _ = strings.Cut(reference, ":")
	return name, selector
}

func (r *region) parameterARN(reference string) string {
	name, _ := splitSelector(reference)
	return r.arn("ssm", "parameter/"+strings.TrimPrefix(name, "/"))
}

// visibleVersions is a parameter as one read sees it: perhaps without its latest write.
func (r *region) visibleVersions(name string) []ssmtypes.ParameterHistory {
	p := r.parameters[name]
	if p == nil {
		return nil
	}
	if r.staleParameter != nil && r.now.Sub(*p.latest().LastModifiedDate) < staleTime/r.pace && r.staleParameter(name) {
		return p.versions[:len(p.versions)-1]
	}
	return p.versions
}

func (r *region) readParameter(reference string) (ssmtypes.ParameterHistory, error) {
	name, selector := splitSelector(reference)
	versions := r.visibleVersions(name)
	if len(versions) == 0 {
		return ssmtypes.ParameterHistory{}, fail("ParameterNotFound", "Parameter %s not found.", name)
	}
	for _, version := range slices.Backward(versions) {
		if selector == "" || selector == strconv.FormatInt(version.Version, 10) {
			return version, nil
		}
	}
	return ssmtypes.ParameterHistory{}, fail("ParameterVersionNotFound", "Systems Manager could not find version %s of %s.", selector, name)
}

var parameterNameForm = regexp.MustCompile(`^([\w.-]+|(/[\w.-]+){1,15})$`)

// writeParameter is PutParameter for both callers and stacks.
func (r *region) writeParameter(in ssm.PutParameterInput, user string) (int64, error) {
	name, value, operation := deref(in.Name), deref(in.Value), "Create"
	if p := r.parameters[name]; p != nil {
		if !deref(in.Overwrite) {
			return 0, fail("ParameterAlreadyExists", "The parameter already exists. To overwrite this value, set the overwrite option in the request to true.")
		}
		latest := p.latest()
		in.Type, in.Tier, in.Description = cmp.Or(in.Type, latest.Type), cmp.Or(in.Tier, latest.Tier), cmp.Or(in.Description, latest.Description)
		in.AllowedPattern = cmp.Or(in.AllowedPattern, latest.AllowedPattern)
		operation = "Update"
	}
	if in.Type == ssmtypes.ParameterTypeSecureString { // the key is not inherited
		in.KeyId = cmp.Or(in.KeyId, new("alias/aws/ssm"))
	}
	limit := 4096
	if in.Tier != "" && in.Tier != ssmtypes.ParameterTierStandard {
		limit = 8192
	}
	switch {
	case !parameterNameForm.MatchString(name):
		return 0, fail("ValidationException", "Parameter name must be a fully qualified name of letters, numbers and the symbols .-_")
	case value == "":
		return 0, fail("ValidationException", "1 validation error detected: Value at 'value' failed to satisfy constraint: Member must have length greater than or equal to 1")
	case len(value) > limit:
		return 0, fail("ValidationException", "Parameters of this tier support a maximum parameter value of %d characters.", limit)
	case nestedParameter.MatchString(value):
		return 0, fail("ValidationException", `Parameter value can't nest another parameter. Do not use "{{}}" in the value.`)
	case len(deref(in.Description)) > 1024:
		return 0, fail("ValidationException", "1 validation error detected: Value at 'description' failed to satisfy constraint: Member must have length less than or equal to 1024")
	case in.Type == "":
		return 0, fail("ValidationException", "A parameter type is required when you create a parameter.")
	case !matchesWhole(deref(in.AllowedPattern), value):
		return 0, fail("ParameterPatternMismatchException", "Parameter value, cannot be validated against allowedPattern: %s", *in.AllowedPattern)
	}
	version := r.appendVersion(&in, user, r.now)
	r.announceParameter(name, operation)
	return version, nil
}

var nestedParameter = regexp.MustCompile(`(?s)\{\{.*\}\}`)

func (r *region) appendVersion(in *ssm.PutParameterInput, user string, at time.Time) int64 {
	p, number := r.parameters[*in.Name], int64(1)
	if p == nil {
		p = &parameter{}
		r.parameters[*in.Name] = p
	} else {
		number = p.latest().Version + 1
	}
	p.versions = append(p.versions[max(len(p.versions)-keptVersions+1, 0):], ssmtypes.ParameterHistory{
		Name: in.Name, Value: in.Value, Version: number, Type: in.Type, Tier: cmp.Or(in.Tier, ssmtypes.ParameterTierStandard), DataType: new("text"),
		Description: optional(deref(in.Description)), AllowedPattern: optional(deref(in.AllowedPattern)),
		KeyId: in.KeyId, LastModifiedDate: &at, LastModifiedUser: &user,
	})
	return number
}

// announceParameter emits an event that, like AWS's, has no value and no version.
func (r *region) announceParameter(name, operation string) {
	latest := r.parameters[name].latest()
	r.emit("aws.ssm", "Parameter Store Change", r.parameterARN(name), mustJSON(struct {
		Name        string  `json:"name"`
		Operation   string  `json:"operation"`
		Type        string  `json:"type"`
		Description *string `json:"description,omitempty"`
	}{name, operation, string(latest.Type), latest.Description}))
}

func (r *region) removeParameter(name string) bool {
	if r.parameters[name] == nil {
		return false
	}
	r.announceParameter(name, "Delete")
	delete(r.parameters, name)
	return true
}

// authorizeThrottled also counts the call against three a second, in real seconds on the wall clock.
func (r *request) authorizeThrottled(name *string) error {
	if err := r.authorize(nil, r.parameterARN(deref(name))); err != nil || !r.throttle {
		return err
	}
	recent := slices.DeleteFunc(r.recentCalls[r.action], func(t time.Time) bool { return r.now.Sub(t) >= time.Second })
	if len(recent) >= 3 {
		return fail("ThrottlingException", "Rate exceeded")
	}
	r.recentCalls[r.action] = append(recent, r.now)
	return nil
}

func (r *request) authorizeNames(names []string) error {
	var arns []string
	for _, name := range names {
		arns = append(arns, r.parameterARN(name))
	}
	if err := r.authorize(nil, arns...); err != nil {
		return err
	}
	if len(names) < 1 || len(names) > 10 {
		return fail("ValidationException", "1 validation error detected: Value at 'names' failed to satisfy constraint: Member must have length between 1 and 10")
	}
	return nil
}

func putParameter(r *request, in *ssm.PutParameterInput) (*ssm.PutParameterOutput, error) {
	if err := r.authorizeThrottled(in.Name); err != nil {
		return nil, err
	}
	if deref(in.Overwrite) && len(in.Tags) > 0 {
		return nil, fail("ValidationException", "Invalid request: tags and overwrite can't be used together.")
	}
	if err := r.useKey(in.KeyId, "ssm", "kms:Encrypt"); err != nil {
		return nil, err
	}
	version, err := r.writeParameter(*in, r.caller.ARN)
	return &ssm.PutParameterOutput{Version: version, Tier: cmp.Or(in.Tier, ssmtypes.ParameterTierStandard)}, err
}

func deleteParameter(r *request, in *ssm.DeleteParameterInput) (*ssm.DeleteParameterOutput, error) {
	if err := r.authorize(nil, r.parameterARN(deref(in.Name))); err != nil {
		return nil, err
	}
	if !r.removeParameter(deref(in.Name)) {
		return nil, fail("ParameterNotFound", "Parameter %s not found.", deref(in.Name))
	}
	return &ssm.DeleteParameterOutput{}, nil
}

func deleteParameters(r *request, in *ssm.DeleteParametersInput) (*ssm.DeleteParametersOutput, error) {
	if err := r.authorizeNames(in.Names); err != nil {
		return nil, err
	}
	out := &ssm.DeleteParametersOutput{}
	for _, name := range in.Names {
		if r.removeParameter(name) {
			out.DeletedParameters = append(out.DeletedParameters, name)
		} else {
			out.InvalidParameters = append(out.InvalidParameters, name)
		}
	}
	return out, nil
}

// parameterProvider writes the template's value at every update, whatever it was that changed.
var parameterProvider = provider{
	nameProperty: "Name",
	exists:       func(r *region, name string) bool { return r.parameters[name] != nil },
	put: simple(func(r *region, res *resource, p struct {
		Value, Description, AllowedPattern string
		Type                               ssmtypes.ParameterType
		Tier                               ssmtypes.ParameterTier
	}) error {
		_, err := r.writeParameter(ssm.PutParameterInput{
			Name: new(res.name), Value: &p.Value, Type: p.Type, Tier: p.Tier, Overwrite: new(true),
			Description: &p.Description, AllowedPattern: optional(p.AllowedPattern),
		}, session(cmp.Or(res.stack.version.role, r.iamARN("role", "", "admin")), "AWSCloudFormation").ARN)
		if err == nil {
			res.identify(res.name, r.parameterARN(res.name))
		}
		return err
	}),
	remove: forget(func(r *region, res *resource) { r.removeParameter(res.name) }),
}
