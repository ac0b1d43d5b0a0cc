package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/history"
	"github.com/holdfast/holdfast/internal/text/term"
)

type historyVerb struct {
	scope
	limit int
}

const noneEnded = "No release has ended yet."

func historyCommand(p *Process) *cobra.Command {
	v := &historyVerb{}
	cmd := &cobra.Command{
		Use:   "history [SERVICE] --env ENV",
		Short: "List the last releases of an environment, or of one service",
		Long: `List a service's last 100 finished releases. The one that ended last comes first. Pass an ID
from this list to rollback --to or to logs --release.

With no service, list the releases of the whole environment, the newest request first.
A set is one entry.

The commit and its repository come from the image's labels org.opencontainers.image.revision and
org.opencontainers.image.source. Set both in each build, or the image inherits its base image's.
Holdfast cannot read labels in Docker Hub or GHCR, so set annotations of the same names there.
In GitHub Actions and GitLab, a release also records the run and who started it. Whoever may push
or release can forge all of these. Only the caller comes from AWS.`,
		Example: `  holdfast history --env prod
  holdfast history api --env prod --json | jq '.[] | select(.state == "failed")'`,
		Args: func(_ *cobra.Command, names []string) error {
			if len(names) > 1 {
				return cannot("name one service, or none for the whole environment; got %d", len(names))
			}
			return nil
		},
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	cmd.Flags().IntVar(&v.limit, "limit", 100, "list at most this `many` entries")
	return cmd
}

func (v *historyVerb) run(ctx context.Context, names []string) error {
	if v.limit < 1 {
		return cannot("--limit %d would list nothing; give 1 or more", v.limit)
	} else if len(names) == 0 {
		return v.runTimeline(ctx)
	}
	found, err := v.findTraces(ctx, names)
	if err != nil {
		return err
	}
	past, err := v.store.Past(ctx, found[0])
	if err != nil {
		return err
	}
	if r := found[0].Status.Release; r.Exists() && !r.State.Final() {
		v.note("Release %d is %s, and is listed once it has ended.", r.Version, r.State)
	}
	shown := append([]record.Release{}, past[max(len(past)-v.limit, 0):]...)
	slices.Reverse(shown)
	return show(v.Process, v.json, shown, func([]record.Release) { v.render(names[0], shown, past) })
}

// render draws the last releases of a past, which is oldest first.
func (v *historyVerb) render(service string, shown, past []record.Release) {
	if len(shown) == 0 {
		v.say(noneEnded)
		return
	}
	rows := [][]string{{"ID", "WHEN", "OUTCOME", "REQUESTED", "IMAGE", "COMMIT", "BY", "DETAIL"}}
	for i, r := range shown {
		intent, set := string(r.Intent), setName(r.Set)
		if name := named(r.Image, past[:len(past)-i]); r.Intent == record.Rollback && name != r.Image {
			intent += " to " + name
		}
		if others := history.Others(r, service); len(others) > 0 {
			set += " with " + brief(others)
		}
		rows = append(rows, []string{
			releaseNumber(r), when(r.RequestedAt), outcome(r), askedAs(r), short(r.Image), shortCommit(r.Origin.Commit),
			requesterOf(r), detailOf(r, intent, set),
		})
	}
	term.Table(v.Stdout, rows)
}

// detailOf joins all that there is to say of a release beside its columns.
func detailOf(r record.Release, intent, set string) string {
	if r.Back {
		intent += " --rollback"
	}
	from := ""
	if r.Origin.From != "" {
		from = "promoted from " + r.Origin.From
	}
	detail := slices.Concat([]string{intent, from, set}, settingsOf(r), []string{r.Reason, r.Reset, r.Note, r.Origin.Run})
	return strings.Join(slices.DeleteFunc(detail, func(part string) bool { return part == "" }), "; ")
}

func setName(set record.Set) string {
	if !set.Exists() {
		return ""
	}
	return strings.TrimSpace("set " + set.ID)
}

func releaseNumber(r record.Release) string {
	if r.Intent == record.Adoption {
		return "-"
	}
	return fmt.Sprint(r.Version)
}

// settingsOf says what a release that succeeded did to the service's variables, or went out in spite of.
func settingsOf(r record.Release) (parts []string) {
	add := func(label, text string) {
		if text != "" && r.Brought() {
			parts = append(parts, label+" "+text)
		}
	}
	add("from commit", r.Commit)
	add("added", r.Settings.Added.String())
	add("changed", r.Settings.Changed.String())
	add("removed", r.Settings.Removed.String())
	if r.Mismatch.Exists() {
		add("went out though", r.Mismatch.String())
	}
	return parts
}

// outcome is a release's state, and says so if its image has not been seen to work.
func outcome(r record.Release) string {
	if r.Unproven {
		return string(r.State) + ", unproven"
	}
	return string(r.State)
}
