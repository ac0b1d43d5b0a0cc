package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/logs"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/poll"
	"github.com/holdfast/holdfast/internal/ops/release"
	"github.com/holdfast/holdfast/internal/ops/tasks"
	"github.com/holdfast/holdfast/internal/text/term"
)

type logsVerb struct {
	scope
	jobRun
	since, container, filter string
	release                  releaseID
	follow, main             bool
	printed                  bool
	// labels holds, by process, what marks its lines. It is empty if all are of one process.
	labels map[string]string
}

func logsCommand(p *Process) *cobra.Command {
	v := &logsVerb{}
	cmd := &cobra.Command{
		Use:   "logs " + processArgument + " --env ENV",
		Short: "Print a service's logs",
		Long: `Print a service's logs from CloudWatch Logs, oldest first. Control characters are shown as
escapes. --follow misses an event that arrives more than 10 minutes behind the newest.

SERVICE covers all of the service's processes. SERVICE/PROCESS covers one.

--filter takes a CloudWatch Logs filter pattern, which is case-sensitive:

  ERROR timeout           both words
  ?ERROR ?panic           either word
  ERROR -retry            the first word without the second
  "no such host"          a phrase
  %5[0-9][0-9]%           a regular expression
  { $.level = "error" }   a field of a JSON event`,
		Example: `  holdfast logs api --env prod --since 2h
  holdfast logs api --env prod --follow --container proxy
  holdfast logs web/mail --env prod --filter '?ERROR ?panic'
  holdfast logs api --env prod --release 42
  holdfast logs web --env prod --job report`,
		Args: oneService,
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	flags := cmd.Flags()
	flags.StringVar(&v.since, "since", "", "start at this `time`: an age such as 2h or 3d, or a date such as 2026-01-31T03:00:00Z (default: 15m, or the start of --release or --job)")
	flags.StringVar(&v.container, "container", "", containerUsage)
	flags.StringVar(&v.filter, "filter", "", "print only the events that match this `pattern`")
	flags.BoolVar(&v.main, "main", false, "print only the service's main process, and none of its other processes")
	flags.BoolVarP(&v.follow, "follow", "f", false, "keep printing new events until you press Ctrl-C")
	flags.Var(&v.release, "release", "print only this release's pre-release and post-release tasks, and the task that made it fail")
	cmd.MarkFlagsMutuallyExclusive("main", "release")
	v.bindJob(cmd)
	return cmd
}

func (v *logsVerb) run(ctx context.Context, names []string) error {
	since, err := parseSince(cmp.Or(v.since, "15m"), v.Now())
	if err != nil {
		return err
	}
	r, process, err := v.findProcess(ctx, names[0])
	if err != nil {
		return err
	}
	if r.Spec == nil {
		return cannot("%s has no stack yet, and so no logs", r.Service.Name)
	} else if r.Spec.LogGroup == "" {
		return cannot("%s does not log to CloudWatch Logs", r.Service.Name)
	}
	if v.main && process != "" {
		return cannot("--main and %s name two processes; leave one out", names[0])
	}
	if began := r.Status.UsedSince; v.since == "" && began.After(since) { // earlier lines are another preview's
		since = began
	}
	q := logs.Query{Group: r.Spec.LogGroup, Prefix: r.Spec.LogPrefix, Since: since, Filter: v.filter}
	for _, name := range r.Spec.ProcessNames() {
		if name == process || process == "" && !v.main {
			q.Streams = append(q.Streams, logs.Stream{Process: name, Container: r.Spec.Container})
		}
	}
	if v.release != 0 {
		if err := v.narrowToRelease(ctx, r, process, &q); err != nil {
			return err
		}
	}
	if err := v.narrowToJob(ctx, r, process, &q); err != nil {
		return err
	}
	for i := range q.Streams {
		q.Streams[i].Container = cmp.Or(v.container, q.Streams[i].Container)
	}
	if err := tasks.CheckContainer(ctx, v.live, r, q.Streams, v.container); err != nil {
		return err
	}
	v.labels = lineLabels(r.Service.Name, q.Streams)
	err = v.printAll(ctx, q)
	if v.filter != "" && awsclient.Is(err, "InvalidParameterException") {
		return cannot("%w", err).then(`In --filter, put double quotes around text that is not just letters and digits, as in '"GET /orders"'.`)
	} else if isMissing(err) {
		return cannot("the log group %s does not exist", q.Group).then("No task can start without it. To create it, run: " +
			v.commands().AWS("logs", "create-log-group", "--log-group-name", q.Group))
	}
	return err
}

func (v *logsVerb) printAll(ctx context.Context, q logs.Query) error {
	if v.follow {
		// Each stream costs a call, and some regions allow an account five a second.
		return v.keepPrinting(ctx, logs.New(v.aws).Follow(q), max(poll.Every, time.Duration(len(q.Streams))*time.Second/2))
	}
	err := logs.New(v.aws).Read(ctx, q, v.print)
	if err == nil && !v.printed {
		nothing := "nothing"
		if q.Filter != "" {
			nothing = "nothing that matches the filter"
		}
		v.note("Container %s has logged %s since %s.", q.Streams[len(q.Streams)-1].Container, nothing, when(q.Since))
	}
	return err
}

// lineLabels returns a label of one width for each process, if there are several.
func lineLabels(service string, streams []logs.Stream) map[string]string {
	labels, width := map[string]string{}, 0
	for _, s := range streams {
		width = max(width, len(record.Label(service, s.Process)))
	}
	for _, s := range streams {
		labels[s.Process] = fmt.Sprintf("%-*s ", width, record.Label(service, s.Process))
	}
	if len(labels) == 1 {
		return nil
	}
	return labels
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	return now, cannot("--since %q is neither an age nor a time; use one like 90s, 2h, 3d or 2026-01-31T03:00:00Z", text)
}

func (v *logsVerb) narrowToRelease(ctx context.Context, r store.Records, process string, q *logs.Query) error {
	name, id := r.Service.Name, int64(v.release)
	rel, err := release.Find(ctx, v.store, r, id)
	if err != nil {
		return err
	} else if !rel.Exists() {
		return no("there is no release %d among the last 100", id).then("To list them, run: " + v.command("history", name))
	}
	q.Streams = slices.DeleteFunc(logs.OfRelease(rel, r.Spec), func(s logs.Stream) bool {
		return process != "" && s.Process != process
	})
	switch {
	case len(q.Streams) == 0 && process != "":
		return no("release %d is %s, and has had no failed task of %s", id, rel.State, record.Label(name, process)).
			then("For its other tasks, run: " + v.command("logs", name, "--release", v.release.String()))
	case len(q.Streams) == 0:
		return no("release %d is %s, and has had no pre-release task, post-release task or failed task", id, rel.State)
	case v.since == "":
		q.Since = rel.RequestedAt
	}
	return nil
}

// keepPrinting ends without an error when it is interrupted, which is the only way to end it.
func (v *logsVerb) keepPrinting(ctx context.Context, follower *logs.Follower, every time.Duration) error {
	loop := poll.Loop{
		Every: every, Now: v.Now, Sleep: v.Sleep,
		Transient: func(err error) bool {
			return awsclient.FailedCall(err) != nil && !awsclient.Is(err, "InvalidParameterException") && !isMissing(err)
		},
	}
	err := loop.Until(ctx, func(ctx context.Context) (bool, error) { return false, follower.Poll(ctx, v.Now(), v.print) })
	if errors.Is(err, poll.ErrStopped) || ctx.Err() != nil {
		return nil
	}
	return err
}

func (v *logsVerb) print(e logs.Event) error {
	v.printed = true
	if v.json {
		return cmp.Or(term.JSON(v.Stdout, e, ""), v.stdout.err)
	}
	for _, line := range lines(e.Message) {
		v.say("%s %s%.8s %s", when(e.Time), v.labels[e.Process], e.Task, line)
	}
	return v.stdout.err
}
