// Package live reads what is deployed and running: a service's CloudFormation stack,
// its ECS service and its tasks. It changes nothing.
package live

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
)

// A Reader looks at one account and region.
type Reader struct {
	cfn   *cloudformation.Client
	ecs   *ecs.Client
	ahead readAhead
}

// New returns a Reader.
func New(cfg aws.Config) *Reader {
	return &Reader{cfn: cloudformation.NewFromConfig(cfg), ecs: ecs.NewFromConfig(cfg)}
}
