// Package restart replaces a service's tasks, and judges whether the new ones are
// healthy. It is the one write to ECS outside CloudFormation, and sets nothing that
// a stack has, so it leaves no drift.
package restart

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Restart is one forced deployment of an ECS service.
type Restart struct {
	Deployment string
	Started    time.Time
	// Replaces is the deployment that was primary, to which ECS goes back if it gives up.
	Replaces string
}

// start forces a new deployment.
func start(ctx context.Context, cfg aws.Config, spec *record.Spec, service live.Service) (Restart, error) {
	out, err := ecs.NewFromConfig(cfg).UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: &spec.Cluster, Service: &service.ARN, ForceNewDeployment: true})
	if err != nil {
		return Restart{}, err
	}
	for _, d := range out.Service.Deployments {
		if aws.ToString(d.Status) == "PRIMARY" {
			return Restart{aws.ToString(d.Id), aws.ToTime(d.CreatedAt), service.Deployment}, nil
		}
	}
	return Restart{}, errors.New("ECS accepted the restart, but named no deployment to follow")
}

// A Verdict is how a restart stands.
type Verdict struct {
	State  record.State // RollingOut, Succeeded, Failed or Superseded
	Reason string
	Crash  health.Task // the latest of its tasks to have failed, if one has
}

// Judge is a pure function of the service, read with its tasks.
func (r Restart) Judge(now time.Time, spec *record.Spec, s live.Service) Verdict {
	s.Up = slices.DeleteFunc(slices.Clone(s.Up), func(started time.Time) bool { return started.Before(r.Started) })
	judged := health.Judge(now, s.Service, health.Goal{Health: spec.Health, Image: s.Image, Since: r.Started})
	verdict := func(state record.State, reason string) Verdict {
		if judged.Crash.ID == "" || state == record.Succeeded {
			return Verdict{State: state, Reason: reason}
		}
		return Verdict{state, reason + "; " + judged.Crash.String(), judged.Crash}
	}
	switch age := now.Sub(r.Started); {
	case s.ARN == "":
		return verdict(record.Failed, "the ECS service was deleted")
	case s.Deployment != r.Deployment && s.Deployment != r.Replaces:
		return verdict(record.Superseded, "another deployment, "+s.Deployment+", has taken its place")
	case s.RolledBack != "" && judged.Crash.ID != "":
		return verdict(record.Failed, s.RolledBack)
	case s.Deployment != r.Deployment && age > health.ECSLag:
		return verdict(record.Failed, "ECS went back to the earlier deployment")
	case s.Deployment != r.Deployment:
		return verdict(record.RollingOut, "waiting for ECS to show the deployment")
	case judged.Silenced:
		return verdict(record.Failed, judged.Shortfall)
	case judged.Asleep:
		return verdict(record.Succeeded, "the service's desired count is 0, so no task was started")
	case judged.Healthy():
		return verdict(record.Succeeded, "")
	case judged.Hopeless:
		return verdict(record.Failed, "its tasks keep stopping")
	case age > spec.Deadline.Duration()+spec.Settle.Duration():
		return verdict(record.Failed, fmt.Sprintf("the new tasks were not healthy at the deadline of %s, though ECS is still trying", spec.Deadline.Duration()))
	case !s.Completed.IsZero() && spec.Settle > 0:
		return verdict(record.RollingOut, fmt.Sprintf("the new tasks have to stay up for %s", spec.Settle.Duration()))
	}
	return verdict(record.RollingOut, fmt.Sprintf("%d of %d new tasks are running", s.Running, s.Desired))
}
