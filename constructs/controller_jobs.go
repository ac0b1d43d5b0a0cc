package constructs

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"
)

// allowJobs has a policy of its own, for the same reason as allowClosingSlots.
func (c *Controller) allowJobs() {
	if c.cluster != nil {
		return
	}
	// Nothing says where a deleted stack's tasks run.
	statements := []awsiam.PolicyStatement{allow([]string{"ecs:ListClusters"}, "*")}
	c.jobsPolicy = awsiam.NewManagedPolicy(c, jsii.String("Jobs"), &awsiam.ManagedPolicyProps{Roles: &[]awsiam.IRole{c.role}, Statements: &statements})
}
