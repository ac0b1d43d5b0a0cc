package sandbox

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/test/sandbox/internal/template"
	"github.com/holdfast/holdfast/test/sandbox/internal/wire"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// CloudFormation acts on a stack's resources under the stack's role, or else as the caller. That
// identity needs every action that AWS lists for the resource's handler, whether or not it would be called.

//go:embed handlers.txt
var handlerList string

type handler struct{ typeName, operation string }

var handlers = sync.OnceValue(func() map[handler][]string {
	all := map[handler][]string{}
	for line := range strings.Lines(handlerList) {
		if words := strings.Fields(line); words[0] != "#" {
			all[handler{words[0], words[1]}] = words[2:]
		}
	}
	return all
})

// HandlerActions returns what a "create", "update", "delete" or "read" of a type needs. For one that is not listed, it makes a name up.
func HandlerActions(typeName, operation string) []string {
	typeName = strings.Replace(typeName, "AWS::IAM::Policy", "AWS::IAM::RolePolicy", 1) // which has no schema of its own
	switch listed, ok := handlers()[handler{typeName, operation}]; {
	case typeName == waitConditionType, typeName == "AWS::CDK::Metadata", isCustom(typeName) && operation == "read":
		return nil
	case isCustom(typeName):
		return []string{"lambda:InvokeFunction"}
	case !ok:
		service, kind, _ := strings.Cut(strings.TrimPrefix(typeName, "AWS::"), "::")
		return []string{strings.ToLower(service) + ":" + strings.Replace(operation, "read", "describe", 1) + kind}
	case strings.HasSuffix(typeName, "::ScalableTarget"): // Lambda's actions are for a function, and only ECS scales here
		return slices.DeleteFunc(slices.Clone(listed), func(action string) bool { return strings.HasPrefix(action, "lambda:") })
	default:
		return listed
	}
}

// actingAs returns a request by the identity that a stack's operation has.
func (r *region) actingAs(role string, caller Caller) *request {
	if role != "" {
		caller = session(role, "AWSCloudFormation")
	}
	return &request{region: r, caller: caller, deniedCode: "AccessDenied"}
}

// need checks one permission. Only a denial is added to the call log, since the sandbox makes no such call.
func (r *request) need(call Call) error {
	err := r.evaluate(call)
	if err != nil {
		call.Denied = true
		r.checks = []Call{call}
		r.record(err)
	}
	return err
}

// mayHandle checks the rights for an operation on a resource.
func (o *operation) mayHandle(res *resource, operation string) error {
	as := o.actingAs(o.role, o.caller)
	if _, held := o.identitiesOf(o.account).roles[as.caller.role()]; !held {
		return nil
	}
	actions := HandlerActions(res.typeName, operation)
	if res.typeName == "AWS::ECS::Service" && operation == "update" { // UpdateService passes roles, though the list does not say so
		actions = append(slices.Clone(actions), "iam:PassRole")
	}
	for _, action := range actions {
		for _, call := range o.handlerCalls(res, operation, action) {
			if err := as.need(call); err != nil {
				return invalid(`Resource handler returned message: "%v" (HandlerErrorCode: AccessDenied)`, err)
			}
		}
	}
	return nil
}

// withoutResource are actions for which IAM's reference lists no resource type, or whose call names none.
var withoutResource = []string{
	"application-autoscaling:Describe", "cloudwatch:GetMetricData", "ec2:Describe", "ecs:DeregisterTaskDefinition",
	"ecs:DescribeTaskDefinition", "elasticloadbalancing:Describe", "logs:DescribeLogGroups", "servicediscovery:List",
	"servicediscovery:TagResource", "servicediscovery:UntagResource",
}

// handlerCalls says on what, and with which condition keys, IAM checks one action of a handler.
func (o *operation) handlerCalls(res *resource, operation, action string) (calls []Call) {
	const scaler = "ecs.application-autoscaling.amazonaws.com"
	arn, keys := o.handledARN(res), conditionKeys{}
	service, _, _ := strings.Cut(action, ":")
	switch {
	case action == "iam:PassRole", action == "iam:GetRole" && res.typeName != "AWS::IAM::Role":
		for _, role := range rolesIn(res.properties) {
			if !strings.HasPrefix(role, "arn:") {
				role = o.iamARN("role", "", role)
			}
			calls = append(calls, Call{Action: action, Resources: []string{role}, Context: conditionKeys{"iam:PassedToService": receivers[res.typeName]}})
		}
		return calls
	case action == "iam:CreateServiceLinkedRole":
		arn = o.iamARN("role", "/aws-service-role/"+scaler+"/", "AWSServiceRoleForApplicationAutoScaling_ECSService")
		keys["iam:AWSServiceName"] = scaler
	case !strings.HasPrefix(arn, "arn:aws:"+service+":"),
		slices.ContainsFunc(withoutResource, func(start string) bool { return strings.HasPrefix(action, start) }):
		arn = "*"
	case service == "application-autoscaling" && !strings.Contains(action, "Resource"): // those for tags have no such key
		keys[service+":service-namespace"] = "ecs"
	case service == "ecs" && operation == "create" && !strings.Contains(action, "Describe") && !strings.Contains(action, "List"):
		var sent struct{ Tags []ecstypes.Tag }
		_ = wire.Decode(res.properties, &sent) // the provider reports what is wrong with them
		keys = tagKeys("aws:RequestTag/", sent.Tags)
		keys["ecs:CreateAction"] = map[string]string{"AWS::ECS::Service": "CreateService", "AWS::ECS::TaskDefinition": "RegisterTaskDefinition"}[res.typeName]
	}
	return []Call{{Action: action, Resources: []string{arn}, Context: keys}}
}

// receivers has the service to which a type's handler passes its roles.
var receivers = map[string]string{
	"AWS::ApplicationAutoScaling::ScalableTarget": "application-autoscaling.amazonaws.com",
	"AWS::ECS::Service":                           "ecs.amazonaws.com",
	"AWS::ECS::TaskDefinition":                    "ecs-tasks.amazonaws.com",
	"AWS::Scheduler::Schedule":                    "scheduler.amazonaws.com",
}

// rolesIn finds the roles that properties name, at any depth.
func rolesIn(properties any) (roles []string) {
	switch v := properties.(type) {
	case []any:
		for _, item := range v {
			roles = append(roles, rolesIn(item)...)
		}
	case template.Object:
		for _, key := range sortedKeys(v) {
			if role, isText := v[key].(string); isText && (key == "Role" || strings.HasSuffix(strings.ToLower(key), "rolearn")) {
				roles = append(roles, role)
			} else if key != "DockerLabels" && key != "Options" { // whose names are the user's
				roles = append(roles, rolesIn(v[key])...)
			}
		}
	}
	return roles
}

// handledARN returns the ARN that a resource has, or is about to get.
func (o *operation) handledARN(res *resource) string {
	text := func(property string) string { s, _ := res.properties[property].(string); return s }
	switch res.typeName {
	case "AWS::ApplicationAutoScaling::ScalableTarget", "AWS::ApplicationAutoScaling::ScalingPolicy":
		return o.arn("application-autoscaling", "scalable-target/0ec5")
	case "AWS::CloudWatch::Alarm":
		return o.arn("cloudwatch", "alarm:"+res.name)
	case "AWS::CloudWatch::Dashboard":
		return "arn:aws:cloudwatch::" + o.account + ":dashboard/" + cmp.Or(text("DashboardName"), res.name)
	case "AWS::ECS::Service":
		return o.inCluster("service", clusterName(new(text("Cluster"))), res.name)
	case "AWS::ECS::TaskDefinition":
		return cmp.Or(res.arn, o.arn("ecs", "task-definition/"+cmp.Or(text("Family"), res.name)+":*"))
	case "AWS::IAM::Role":
		return o.iamARN("role", text("Path"), res.name)
	case "AWS::Scheduler::Schedule":
		return o.arn("scheduler", "schedule/"+cmp.Or(text("GroupName"), "default")+"/"+res.name)
	case "AWS::ServiceDiscovery::Service":
		return o.arn("servicediscovery", "service/"+res.name)
	case "AWS::SSM::Parameter":
		return o.parameterARN(res.name)
	}
	return res.arn
}

// readAttribute is for carrying a plan out, when what a resource needs already exists. Fn::GetAtt reads the live resource.
func (o *operation) readAttribute(id, attribute string) (any, error) {
	res := o.resources[id]
	if attribute != "" && !slices.Contains(o.read, id) {
		if err := o.mayHandle(res, "read"); err != nil {
			return nil, invalid("Unable to retrieve %s attribute for %s, with error message %v", attribute, res.typeName, err)
		}
		o.read = append(o.read, id)
	}
	return res.attribute(attribute)
}

// mayResolve checks the right to read a version's SSM-typed parameters.
func (r *request) mayResolve(v *version) error {
	as := r.actingAs(v.role, r.caller)
	for _, key := range sortedKeys(v.resolved) {
		if err := as.need(Call{Action: "ssm:GetParameters", Resources: []string{r.parameterARN(v.parameters[key])}}); err != nil {
			return invalid("%v", err)
		}
	}
	return nil
}

// useRole gives the stack another role, for this operation and all later ones.
func (o *operation) useRole(role *string) {
	o.role, o.read = cmp.Or(deref(role), o.role), nil
	if o.version != nil {
		kept := *o.version
		kept.role = o.role
		o.version = &kept
	}
}
