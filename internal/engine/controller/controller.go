// Package controller carries out releases: it reads a service's world, asks package
// machine for the next step, and makes the calls to AWS.
//
// It is level-triggered. Events and the sweep only say which service to look at, by
// way of a FIFO queue that lets one pass run at a time for each. A pass returns
// without waiting, and one that dies is simply run again.
package controller

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/registry"
	"github.com/holdfast/holdfast/internal/cloud/runner"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/engine/machine"
	"github.com/holdfast/holdfast/internal/model/record"
)

// Settings say what a controller is in charge of.
type Settings struct {
	Environment record.Environment
	QueueURL    string
	TimersURL   string
	TopicARN    string
	AlertsARN   string
	// Cluster is the ARN of the one in which the services run, or "" if they may run in any.
	Cluster string
	// Stacks maps a service to its stack, where the name breaks the convention.
	Stacks map[string]string
	// UpdateRoleARN is the role for stack updates. StackRoles names the services, or "*", whose stacks may keep their own.
	UpdateRoleARN string
	StackRoles    []string
}

// SettingsFrom reads the variables that the release stack sets.
func SettingsFrom(getenv func(string) string) Settings {
	s := Settings{
		Environment: record.Environment{App: getenv(record.EnvApp), Name: getenv(record.EnvEnvironment)},
		QueueURL:    getenv(record.EnvQueue),
		TimersURL:   getenv(record.EnvTimers),
		TopicARN:    getenv(record.EnvTopic),
		AlertsARN:   getenv(record.EnvAlerts),
		Cluster:     getenv(record.EnvCluster),
		Stacks:      map[string]string{},

		UpdateRoleARN: getenv(record.EnvUpdateRole),
		StackRoles:    strings.Split(getenv(record.EnvStackRoles), ","),
	}
	for pair := range strings.SplitSeq(getenv(record.EnvStacks), ",") {
		if service, stack, ok := strings.Cut(pair, "="); ok {
			s.Stacks[service] = stack
		}
	}
	return s
}

// A Controller releases the services of one environment.
type Controller struct {
	Settings
	Now   func() time.Time
	Sleep func(time.Duration)
	// WakeIn asks for a pass over each service after a delay.
	WakeIn func(ctx context.Context, delay time.Duration, services ...string) error
	Decide func(machine.World) machine.Step
	Log    *slog.Logger

	aws       aws.Config
	store     *store.Store
	live      *live.Reader
	cfn       *cloudformation.Client
	ecs       *ecs.Client
	scaling   *applicationautoscaling.Client
	tasks     runner.Runner
	queue     queue
	announcer announcer
	registry  registry.Client
	http      aws.HTTPClient
}

// New returns a controller that runs on the real clock.
func New(cfg aws.Config, settings Settings) *Controller {
	queue := queue{sqs.NewFromConfig(cfg, withoutLineage), settings.QueueURL, settings.TimersURL}
	return &Controller{
		Settings:  settings,
		Now:       time.Now,
		Sleep:     time.Sleep,
		WakeIn:    queue.wakeIn,
		Decide:    machine.Decide,
		Log:       slog.Default(),
		aws:       cfg,
		store:     store.New(cfg),
		live:      live.New(cfg),
		cfn:       cloudformation.NewFromConfig(cfg),
		ecs:       ecs.NewFromConfig(cfg),
		scaling:   applicationautoscaling.NewFromConfig(cfg),
		tasks:     runner.New(cfg, settings.Environment),
		queue:     queue,
		announcer: newAnnouncer(cfg, settings.TopicARN),
		registry:  registry.Client{AWS: cfg},
		http:      cmp.Or[aws.HTTPClient](cfg.HTTPClient, http.DefaultClient),
	}
}

func (c *Controller) stackName(service record.Service) string {
	if name, ok := c.Stacks[service.Name]; ok {
		return name
	}
	return service.StackName()
}
