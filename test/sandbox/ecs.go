package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

var ecsOperations = operations{
	"DeregisterTaskDefinition":   handle(deregisterTaskDefinition),
	"DescribeServiceDeployments": handle(describeServiceDeployments),
	"DescribeServices":           handle(describeServices),
	"DescribeTaskDefinition":     handle(describeTaskDefinition),
	"DescribeTasks":              handle(describeTasks),
	"ExecuteCommand":             handle(executeCommand),
	"ListClusters":               handle(listClusters),
	"ListServiceDeployments":     handle(listServiceDeployments),
	"ListServices":               handle(listServices),
	"ListTaskDefinitions":        handle(listTaskDefinitions),
	"ListTasks":                  handle(listTasks),
	"RegisterTaskDefinition":     handle(registerTaskDefinition),
	"RunTask":                    handle(runTask),
	"StopServiceDeployment":      handle(stopServiceDeployment),
	"StopTask":                   handle(stopTask),
	"DeleteService":              handle(deleteService),
	"UpdateService":              handle(updateService),
}

type cluster struct {
	*region
	settings []ecstypes.ClusterSetting
	name     string
	services map[string]*service
	tasks    []*task // oldest first
	runs     map[string]run
}

// A run remembers a RunTask call under its client token.
type run struct {
	input string
	tasks []*task
}

// conflict refuses a call that has the run's token and other parameters. It names the run's tasks.
func (earlier run) conflict() error {
	err := &apiError{
		code:    "ConflictException",
		message: "The RunTask request could not be processed due to conflicts: the clientToken was used with different parameters.",
	}
	for _, t := range earlier.tasks {
		err.resourceIDs = append(err.resourceIDs, *t.TaskArn)
	}
	return err
}

func clusterName(reference *string) string {
	return cmp.Or(lastPart(deref(reference), "/"), "default")
}

func (r *region) clusterARN(name string) string { return r.arn("ecs", "cluster/"+name) }

// inCluster returns the ARN of a service or task that is given by name, id or ARN.
func (r *region) inCluster(kind, cluster, reference string) string {
	return r.arn("ecs", kind+"/"+cluster+"/"+lastPart(reference, "/"))
}

func (r *region) findCluster(name string) (*cluster, error) {
	if c := r.clusters[name]; c != nil {
		return c, nil
	}
	return nil, fail("ClusterNotFoundException", "Cluster not found.")
}

// authorizeIn checks a call on services or tasks, and returns their cluster.
func (r *request) authorizeIn(clusterReference *string, kind string, references ...string) (*cluster, error) {
	name := clusterName(clusterReference)
	var arns []string
	for _, reference := range references {
		arns = append(arns, r.inCluster(kind, name, reference))
	}
	if err := r.authorize(conditionKeys{"ecs:cluster": r.clusterARN(name)}, arns...); err != nil {
		return nil, err
	}
	return r.findCluster(name)
}

// findDefinition takes an ARN, family:revision, or a family for its latest active revision.
func (r *region) findDefinition(reference string) *ecstypes.TaskDefinition {
	family, revision, _ := strings.Cut(lastPart(reference, "/"), ":")
	for _, definition := range slices.Backward(r.families[family]) {
		if revision == fmt.Sprint(definition.Revision) || revision == "" && definition.Status == ecstypes.TaskDefinitionStatusActive {
			return definition
		}
	}
	return nil
}

func (r *region) activeDefinition(reference string) (*ecstypes.TaskDefinition, error) {
	definition := r.findDefinition(reference)
	if definition == nil {
		return nil, fail("ClientException", "TaskDefinition not found.")
	}
	if definition.Status != ecstypes.TaskDefinitionStatusActive {
		return nil, fail("InvalidParameterException", "TaskDefinition is inactive")
	}
	return definition, nil
}

func (r *region) register(in ecs.RegisterTaskDefinitionInput) (*ecstypes.TaskDefinition, error) {
	if len(in.ContainerDefinitions) == 0 {
		return nil, fail("ClientException", "Container list cannot be empty.")
	}
	for i, container := range in.ContainerDefinitions {
		if deref(container.Image) == "" || deref(container.Name) == "" {
			return nil, fail("ClientException", "Container.image and Container.name should not be null or empty.")
		}
		if container.RepositoryCredentials != nil && ecrHost.MatchString(*container.Image) {
			return nil, fail("ClientException", "Repository credentials are not supported for Amazon ECR repositories.")
		}
		in.ContainerDefinitions[i].Essential = cmp.Or(container.Essential, new(true))
	}
	if err := cmp.Or(checkDependencies(in.ContainerDefinitions), checkDefinitionLimits(in)); err != nil {
		return nil, err
	}
	family := deref(in.Family)
	revision := int32(len(r.families[family]) + 1)
	definition := &ecstypes.TaskDefinition{
		TaskDefinitionArn: new(r.arn("ecs", fmt.Sprintf("task-definition/%s:%d", family, revision))),
		Family:            &family, Revision: revision, Status: ecstypes.TaskDefinitionStatusActive, RegisteredAt: new(r.now),
		ContainerDefinitions: in.ContainerDefinitions, Cpu: in.Cpu, Memory: in.Memory, Volumes: in.Volumes,
		TaskRoleArn: in.TaskRoleArn, ExecutionRoleArn: in.ExecutionRoleArn, NetworkMode: in.NetworkMode,
		RequiresCompatibilities: in.RequiresCompatibilities, Compatibilities: in.RequiresCompatibilities,
		RuntimePlatform: in.RuntimePlatform, EphemeralStorage: in.EphemeralStorage, PlacementConstraints: in.PlacementConstraints,
		IpcMode: in.IpcMode, PidMode: in.PidMode, ProxyConfiguration: in.ProxyConfiguration, EnableFaultInjection: in.EnableFaultInjection,
		TrustedExecutionConfiguration: in.TrustedExecutionConfiguration,
		InferenceAccelerators:         in.InferenceAccelerators, //nolint:staticcheck // the API still has it
	}
	r.families[family] = append(r.families[family], definition)
	r.definitionTags[*definition.TaskDefinitionArn] = in.Tags
	return definition, nil
}

func (r *region) deregister(definition *ecstypes.TaskDefinition) {
	definition.Status, definition.DeregisteredAt = ecstypes.TaskDefinitionStatusInactive, new(r.now)
}

// authorizeTask checks what handing a task its roles and tags implies.
func (r *request) authorizeTask(taskRole, executionRole *string, tags []ecstypes.Tag, taggedARN string) error {
	if err := r.passRoles("ecs-tasks.amazonaws.com", taskRole, executionRole); err != nil || len(tags) == 0 {
		return err
	}
	keys := tagKeys("aws:RequestTag/", tags)
	keys["ecs:CreateAction"] = lastPart(r.action, ":")
	return r.authorizeAlso("ecs:TagResource", keys, taggedARN)
}

func registerTaskDefinition(r *request, in *ecs.RegisterTaskDefinitionInput) (*ecs.RegisterTaskDefinitionOutput, error) {
	arn := r.arn("ecs", "task-definition/"+deref(in.Family)+":*")
	if err := r.authorize(nil, arn); err != nil {
		return nil, err
	}
	if err := r.authorizeTask(in.TaskRoleArn, in.ExecutionRoleArn, in.Tags, arn); err != nil {
		return nil, err
	}
	if err := checkTags(in.Tags); err != nil {
		return nil, err
	}
	definition, err := r.register(*in)
	return &ecs.RegisterTaskDefinitionOutput{TaskDefinition: definition, Tags: in.Tags}, err
}

func (r *request) existingDefinition(reference *string) (*ecstypes.TaskDefinition, error) {
	if err := r.authorize(nil, "*"); err != nil {
		return nil, err
	}
	if definition := r.findDefinition(deref(reference)); definition != nil {
		return definition, nil
	}
	return nil, fail("ClientException", "Unable to describe task definition.")
}

func describeTaskDefinition(r *request, in *ecs.DescribeTaskDefinitionInput) (*ecs.DescribeTaskDefinitionOutput, error) {
	definition, err := r.existingDefinition(in.TaskDefinition)
	out := &ecs.DescribeTaskDefinitionOutput{TaskDefinition: definition}
	if err == nil && slices.Contains(in.Include, ecstypes.TaskDefinitionFieldTags) {
		out.Tags = r.definitionTags[*definition.TaskDefinitionArn]
	}
	return out, err
}

func deregisterTaskDefinition(r *request, in *ecs.DeregisterTaskDefinitionInput) (*ecs.DeregisterTaskDefinitionOutput, error) {
	definition, err := r.existingDefinition(in.TaskDefinition)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(deref(in.TaskDefinition), ":") {
		return nil, fail("InvalidParameterException", "Revision is missing")
	}
	r.deregister(definition)
	return &ecs.DeregisterTaskDefinitionOutput{TaskDefinition: definition}, nil
}

func missing(arn string) ecstypes.Failure { return ecstypes.Failure{Arn: &arn, Reason: new("MISSING")} }

func describeServices(r *request, in *ecs.DescribeServicesInput) (*ecs.DescribeServicesOutput, error) {
	c, err := r.authorizeIn(in.Cluster, "service", in.Services...)
	if err != nil {
		return nil, err
	}
	if len(in.Services) < 1 || len(in.Services) > 10 {
		return nil, fail("InvalidParameterException", "services must have between 1 and 10 items.")
	}
	out := &ecs.DescribeServicesOutput{}
	for _, reference := range in.Services {
		if s := c.services[lastPart(reference, "/")]; s != nil {
			described := s.describe()
			if !slices.Contains(in.Include, ecstypes.ServiceFieldTags) {
				described.Tags = nil
			}
			out.Services = append(out.Services, described)
		} else {
			out.Failures = append(out.Failures, missing(r.inCluster("service", c.name, reference)))
		}
	}
	return out, nil
}

func listServices(r *request, in *ecs.ListServicesInput) (*ecs.ListServicesOutput, error) {
	if err := r.authorize(conditionKeys{"ecs:cluster": r.clusterARN(clusterName(in.Cluster))}, "*"); err != nil {
		return nil, err
	}
	c, err := r.findCluster(clusterName(in.Cluster))
	if err != nil {
		return nil, err
	}
	var arns []string
	for _, name := range sortedKeys(c.services) {
		if s := c.services[name]; !s.deleted {
			arns = append(arns, s.id)
		}
	}
	arns, next, err := page(arns, in.NextToken, in.MaxResults, 10, 100)
	return &ecs.ListServicesOutput{ServiceArns: arns, NextToken: next}, err
}

func deleteService(r *request, in *ecs.DeleteServiceInput) (*ecs.DeleteServiceOutput, error) {
	name := clusterName(in.Cluster)
	if err := r.authorize(conditionKeys{"ecs:cluster": r.clusterARN(name)}, r.inCluster("service", name, deref(in.Service))); err != nil {
		return nil, err
	}
	c, err := r.findCluster(name)
	if err != nil {
		return nil, err
	}
	s := c.services[lastPart(deref(in.Service), "/")]
	if s == nil {
		return nil, fail("ServiceNotFoundException", "Service not found.")
	} else if s.DesiredCount > 0 && !deref(in.Force) {
		return nil, fail("InvalidParameterException", "The service cannot be stopped while it is scaled above 0.")
	}
	s.delete()
	return &ecs.DeleteServiceOutput{Service: new(s.describe())}, nil
}

func updateService(r *request, in *ecs.UpdateServiceInput) (*ecs.UpdateServiceOutput, error) {
	name := clusterName(in.Cluster)
	keys := conditionKeys{"ecs:cluster": r.clusterARN(name)}
	if in.EnableExecuteCommand != nil {
		keys["ecs:enable-execute-command"] = fmt.Sprint(*in.EnableExecuteCommand)
	}
	if err := r.authorize(keys, r.inCluster("service", name, deref(in.Service))); err != nil {
		return nil, err
	}
	c, err := r.findCluster(name)
	if err != nil {
		return nil, err
	}
	s := c.services[lastPart(deref(in.Service), "/")]
	switch {
	case s == nil:
		return nil, fail("ServiceNotFoundException", "Service not found.")
	case s.deleted:
		return nil, fail("ServiceNotActiveException", "Service was not ACTIVE.")
	case in.DeploymentConfiguration != nil || in.NetworkConfiguration != nil || in.LoadBalancers != nil || in.CapacityProviderStrategy != nil:
		return nil, r.lacks("ecs:UpdateService of the deployment, network, load balancer or capacity settings")
	}
	if definition := r.findDefinition(deref(in.TaskDefinition)); definition != nil {
		if err := r.authorizeTask(definition.TaskRoleArn, definition.ExecutionRoleArn, nil, ""); err != nil {
			return nil, err
		}
	}
	s.EnableExecuteCommand = *cmp.Or(in.EnableExecuteCommand, &s.EnableExecuteCommand)
	if err := s.update(in.TaskDefinition, in.DesiredCount, in.ForceNewDeployment); err != nil {
		return nil, err
	}
	s.PropagateTags = cmp.Or(in.PropagateTags, s.PropagateTags)
	s.AvailabilityZoneRebalancing = cmp.Or(in.AvailabilityZoneRebalancing, s.AvailabilityZoneRebalancing)
	return &ecs.UpdateServiceOutput{Service: new(s.describe())}, nil
}

func listTaskDefinitions(r *request, in *ecs.ListTaskDefinitionsInput) (*ecs.ListTaskDefinitionsOutput, error) {
	if err := r.authorize(nil, "*"); err != nil {
		return nil, err
	}
	if in.FamilyPrefix == nil || in.Sort != "" {
		return nil, r.lacks("ecs:ListTaskDefinitions of all families, or sorted")
	}
	var arns []string
	for _, definition := range r.families[*in.FamilyPrefix] { // despite its name, it is a whole family's
		if definition.Status == cmp.Or(in.Status, ecstypes.TaskDefinitionStatusActive) {
			arns = append(arns, *definition.TaskDefinitionArn)
		}
	}
	arns, next, err := page(arns, in.NextToken, in.MaxResults, 100, 100)
	return &ecs.ListTaskDefinitionsOutput{TaskDefinitionArns: arns, NextToken: next}, err
}

func listClusters(r *request, in *ecs.ListClustersInput) (*ecs.ListClustersOutput, error) {
	if err := r.authorize(nil, "*"); err != nil {
		return nil, err
	}
	var arns []string
	for _, name := range sortedKeys(r.clusters) {
		arns = append(arns, r.clusterARN(name))
	}
	arns, next, err := page(arns, in.NextToken, in.MaxResults, 100, 100)
	return &ecs.ListClustersOutput{ClusterArns: arns, NextToken: next}, err
}

func listTasks(r *request, in *ecs.ListTasksInput) (*ecs.ListTasksOutput, error) {
	c, err := r.authorizeIn(in.Cluster, "container-instance", "*")
	if err != nil {
		return nil, err
	}
	serviceName := lastPart(deref(in.ServiceName), "/")
	if serviceName != "" && c.services[serviceName] == nil {
		return nil, fail("ServiceNotFoundException", "Service not found.")
	}
	if in.StartedBy != nil && (in.ServiceName != nil || in.Family != nil) {
		return nil, fail("InvalidParameterException", "cannot specify startedBy with other arguments")
	}
	c.forgetOldTasks()
	var arns []string
	for _, t := range c.tasks {
		if *t.DesiredStatus == string(cmp.Or(in.DesiredStatus, ecstypes.DesiredStatusRunning)) &&
			(serviceName == "" || *t.Group == "service:"+serviceName) &&
			(in.Family == nil || *in.Family == *t.definition.Family) &&
			(in.StartedBy == nil || *in.StartedBy == deref(t.StartedBy)) {
			arns = append(arns, *t.TaskArn)
		}
	}
	arns, next, err := page(arns, in.NextToken, in.MaxResults, 100, 100)
	return &ecs.ListTasksOutput{TaskArns: arns, NextToken: next}, err
}

func (c *cluster) findTask(reference string) *task {
	arn := c.inCluster("task", c.name, reference)
	if i := slices.IndexFunc(c.tasks, func(t *task) bool { return *t.TaskArn == arn }); i >= 0 && !c.tasks[i].forgotten() {
		return c.tasks[i]
	}
	return nil
}

func describeTasks(r *request, in *ecs.DescribeTasksInput) (*ecs.DescribeTasksOutput, error) {
	c, err := r.authorizeIn(in.Cluster, "task", in.Tasks...)
	if err != nil {
		return nil, err
	}
	if len(in.Tasks) < 1 || len(in.Tasks) > 100 {
		return nil, fail("InvalidParameterException", "Tasks cannot be empty, or more than 100.")
	}
	out := &ecs.DescribeTasksOutput{}
	for _, reference := range in.Tasks {
		if t := c.findTask(reference); t != nil {
			described := t.Task
			if slices.Contains(in.Include, ecstypes.TaskFieldTags) {
				described.Tags = t.tags
			}
			out.Tasks = append(out.Tasks, described)
		} else {
			out.Failures = append(out.Failures, missing(r.inCluster("task", c.name, reference)))
		}
	}
	return out, nil
}

func runTask(r *request, in *ecs.RunTaskInput) (*ecs.RunTaskOutput, error) {
	name, named := clusterName(in.Cluster), deref(r.findDefinition(deref(in.TaskDefinition)))
	arn := cmp.Or(deref(named.TaskDefinitionArn), r.arn("ecs", "task-definition/"+lastPart(deref(in.TaskDefinition), "/")))
	if err := r.authorize(conditionKeys{"ecs:cluster": r.clusterARN(name)}, arn); err != nil {
		return nil, err
	}
	overrides := deref(in.Overrides)
	taskRole, executionRole := cmp.Or(overrides.TaskRoleArn, named.TaskRoleArn), cmp.Or(overrides.ExecutionRoleArn, named.ExecutionRoleArn)
	tags := in.Tags
	if in.PropagateTags == ecstypes.PropagateTagsTaskDefinition {
		tags = slices.Concat(r.definitionTags[arn], tags)
	}
	if err := r.authorizeTask(taskRole, executionRole, tags, r.inCluster("task", name, "*")); err != nil {
		return nil, err
	}
	c, err := r.findCluster(name)
	if err != nil {
		return nil, err
	}
	if in.EnableECSManagedTags {
		tags = append(slices.Clone(tags), c.managedTag())
	}
	tasks, err := c.runOnce(in, tags)
	out := &ecs.RunTaskOutput{}
	for _, t := range tasks {
		out.Tasks = append(out.Tasks, t.Task)
	}
	return out, err
}

// runOnce starts one-off tasks, unless the client token already has.
func (c *cluster) runOnce(in *ecs.RunTaskInput, tags []ecstypes.Tag) ([]*task, error) {
	this := run{input: string(mustJSON(in))}
	if earlier, ok := c.runs[deref(in.ClientToken)]; ok && in.ClientToken != nil {
		if earlier.input != this.input {
			return nil, earlier.conflict()
		}
		return earlier.tasks, nil
	}
	definition, err := c.activeDefinition(deref(in.TaskDefinition))
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkRun(in, definition), checkOverrides(in.Overrides), checkTags(in.Tags)); err != nil {
		return nil, err
	}
	for range cmp.Or(deref(in.Count), 1) {
		t := c.launch(definition, nil)
		t.StartedBy, t.Group, t.Overrides, t.LaunchType, t.tags = in.StartedBy, cmp.Or(in.Group, t.Group), in.Overrides, in.LaunchType, tags
		t.EnableExecuteCommand = in.EnableExecuteCommand
		t.announce()
		this.tasks = append(this.tasks, t)
	}
	c.runs[deref(in.ClientToken)] = this
	return this.tasks, nil
}

func checkRun(in *ecs.RunTaskInput, definition *ecstypes.TaskDefinition) error {
	for _, override := range deref(in.Overrides).ContainerOverrides {
		if !slices.ContainsFunc(definition.ContainerDefinitions, func(c ecstypes.ContainerDefinition) bool { return *c.Name == deref(override.Name) }) {
			return fail("InvalidParameterException", "Override for container named %s is not a container in the TaskDefinition.", deref(override.Name))
		}
	}
	switch {
	case definition.NetworkMode == ecstypes.NetworkModeAwsvpc && in.NetworkConfiguration == nil:
		return fail("InvalidParameterException", "Network Configuration must be provided when networkMode 'awsvpc' is specified.")
	case in.LaunchType != "" && len(in.CapacityProviderStrategy) > 0:
		return fail("InvalidParameterException", "Specifying both a launch type and capacity provider strategy is not supported.")
	case len(deref(in.ClientToken)) > 64 || len(deref(in.StartedBy)) > 128 || deref(in.Count) > 10:
		return fail("InvalidParameterException", "clientToken takes 64 characters, startedBy 128, and count is at most 10.")
	}
	return nil
}

func stopTask(r *request, in *ecs.StopTaskInput) (*ecs.StopTaskOutput, error) {
	c, err := r.authorizeIn(in.Cluster, "task", deref(in.Task))
	if err != nil {
		return nil, err
	}
	t := c.findTask(deref(in.Task))
	if t == nil {
		return nil, fail("InvalidParameterException", "The referenced task was not found.")
	}
	t.stop(ecstypes.TaskStopCodeUserInitiated, cmp.Or(deref(in.Reason), "Task stopped by user"))
	return &ecs.StopTaskOutput{Task: &t.Task}, nil
}
