package constructs

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/record"
)

var (
	readActions = []string{"ssm:GetParameter", "ssm:GetParameters", "ssm:GetParameterHistory"}
	pushActions = append([]string{"ecr:CompleteLayerUpload", "ecr:DescribeImages", "ecr:InitiateLayerUpload", "ecr:PutImage", "ecr:UploadLayerPart"}, pullActions...)
)

func grant(grantee awsiam.IGrantable, statements ...awsiam.PolicyStatement) {
	for _, statement := range statements {
		grantee.GrantPrincipal().AddToPrincipalPolicy(statement)
	}
}

// GrantRead lets a grantee read the environment's requests, status and history.
func (c *Controller) GrantRead(grantee awsiam.IGrantable) {
	grant(grantee,
		allow(readActions, c.parameterARN(c.environment.Path()+"/*")),
		allow([]string{"ssm:DescribeParameters"}, "*")) // names only, to list the real ones after a typo; IAM cannot narrow it
}

// GrantRelease lets a grantee release the named services, or with no names all that
// are managed so far. Its only writes are pushes to their ECR repositories and their
// desired-image parameters. Whoever has it can run code as those services' task roles.
func (c *Controller) GrantRelease(grantee awsiam.IGrantable, services ...string) {
	c.GrantRead(grantee)
	c.grantPromotionRead(grantee)
	request := func(service string) {
		grant(grantee, allow([]string{"ssm:PutParameter"}, c.parameterARN(c.environment.Service(service).Parameter(record.DesiredImage))))
	}
	all := len(services) == 0
	if all {
		request("*")
		services = sortedKeys(c.services)
	}
	// One statement for each resource: the CDK merges them as far as IAM's size limits allow, but never splits one.
	pushes := map[string]bool{}
	for _, name := range services {
		service, ok := c.services[name]
		if !ok {
			fail(c, "cannot grant the release of %q, which the controller does not manage; call Manage first, or use one of %s", name, strings.Join(sortedKeys(c.services), ", "))
		}
		if !all {
			request(name)
		}
		if repository := service.props.Repository.arn(); repository != "" && !pushes[repository] {
			pushes[repository] = true
			grant(grantee, allow(pushActions, repository))
		}
	}
	if len(pushes) > 0 {
		grant(grantee, allow([]string{"ecr:GetAuthorizationToken"}, "*"))
	}
}

// GrantFreeze lets a grantee freeze and unfreeze the environment and its services.
func (c *Controller) GrantFreeze(grantee awsiam.IGrantable) {
	c.GrantRead(grantee)
	grant(grantee, allow([]string{"ssm:PutParameter"},
		c.parameterARN(c.environment.Freeze()), c.parameterARN(c.environment.Service("*").Parameter(record.FreezeRecord))))
}

// GrantScale lets a grantee hold the counts of the environment's services, as holdfast scale does.
func (c *Controller) GrantScale(grantee awsiam.IGrantable) {
	c.GrantRead(grantee)
	grant(grantee, allow([]string{"ssm:PutParameter"}, c.parameterARN(c.environment.Service("*").Parameter(record.ScaleRecord))))
}

// GrantDeploy lets a grantee do what holdfast deploy does beside running cdk: hold releases, and ask for the images of --image.
func (c *Controller) GrantDeploy(grantee awsiam.IGrantable) {
	c.GrantRead(grantee)
	grant(grantee, allow([]string{"ssm:PutParameter"},
		c.parameterARN(c.environment.Pause("*")), c.parameterARN(c.environment.Service("*").Parameter(record.DesiredImage))))
}

// GrantPassTaskRoles lets a grantee hand an ECS task the roles that the managed services have created, and
// the existing roles with the given ARNs. Whoever may also run a task can then act as those roles.
func (c *Controller) GrantPassTaskRoles(grantee awsiam.IGrantable, existing ...string) {
	for _, role := range append([]string{iamARN(c.stack, "role"+c.taskRolePath()+"*")}, existing...) {
		grant(grantee, passToTasks(role))
	}
}

// PipelineRoleProps describe the role of a release pipeline.
type PipelineRoleProps struct {
	// Controller releases the services. Required.
	Controller *Controller
	// AssumedBy is the pipeline: [GitHub.Principal], or any other principal that does not take in strangers. Required.
	AssumedBy awsiam.IPrincipal
	// Services are the ones that it may release. By default, all that are managed so far.
	Services []string
}

// NewPipelineRole returns a role with [Controller.GrantRelease] and nothing else.
func NewPipelineRole(scope base.Construct, id string, props *PipelineRoleProps) awsiam.Role {
	if props == nil || props.Controller == nil || props.AssumedBy == nil {
		fail(scope, "the pipeline role %s needs a Controller and an AssumedBy", id)
	}
	role := awsiam.NewRole(scope, &id, &awsiam.RoleProps{
		AssumedBy:   props.AssumedBy,
		Description: jsii.String("Releases images under " + props.Controller.environment.Path()),
		Path:        jsii.String(releaseRolePath(props.Controller.environment)),
	})
	refuseStrangers(role)
	props.Controller.GrantRelease(role, props.Services...)
	return role
}
