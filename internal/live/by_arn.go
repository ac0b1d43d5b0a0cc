package live

import (
	"context"
	"strings"

	"github.com/holdfast/holdfast/internal/record"
)

// ServiceByARN reads the ECS service of any stack, with the image of the named container.
func (r *Reader) ServiceByARN(ctx context.Context, arn, container string) (Service, error) {
	cluster := "default" // an ARN of the old form names none
	if parts := strings.Split(arn, "/"); len(parts) == 3 {
		cluster = parts[1]
	}
	return r.Service(ctx, Stack{Outputs: map[string]string{record.OutputServiceARN: arn}}, &record.Spec{Cluster: cluster, Container: container})
}
