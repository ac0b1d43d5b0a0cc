package live

import (
	"context"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
)

// ServiceByARN reads the ECS service of any stack, with the image of the named container.
func (r *Reader) ServiceByARN(ctx context.Context, arn, container string) (Service, error) {
	return r.Service(ctx, Stack{Outputs: map[string]string{record.OutputServiceARN: arn}}, &record.Spec{Cluster: clusterOf(arn), Container: container})
}

func clusterOf(serviceARN string) string {
	if parts := strings.Split(serviceARN, "/"); len(parts) == 3 {
		return parts[1]
	}
	return "default" // an ARN of the old form names none
}
