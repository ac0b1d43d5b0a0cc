package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/logs"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/freeze"
	"github.com/holdfast/holdfast/internal/ops/release"
)

// A shipper is what release, rollback and promote share: it writes requests and
// follows them to their ends, with no rights but those of the pipeline role.
type shipper struct {
	scope
	waiter
	noWait  bool
	comment string
}

func (s *shipper) bindShipping(cmd *cobra.Command) {
	s.bindTimeout(cmd)
	cmd.Flags().BoolVar(&s.noWait, "no-wait", false, "return at once, without waiting for the result")
	cmd.Flags().StringVar(&s.comment, "note", "", "`text` to store with the release in the history")
}

// ship writes the requests that have no id yet, and fails unless all succeed.
func (s *shipper) ship(ctx context.Context, shipments ...*release.Shipment) error {
	stopped := s.write(ctx, shipments)
	if stopped == nil && !s.noWait {
		stopped = s.until(ctx, s.Process, len(shipments), func(ctx context.Context) (string, error) { return s.follow(ctx, shipments) })
	}
	written := []*release.Shipment{}
	for _, sh := range shipments {
		if sh.Exists() {
			written = append(written, sh)
		}
	}
	if len(written) == 0 {
		return stopped
	}
	if err := show(s.Process, s.json, written, s.render); err != nil {
		return err
	}
	s.remark(ctx, written)
	return s.verdict(written, stopped)
}

// remark adds what else there is to know of releases that have ended.
func (s *shipper) remark(ctx context.Context, shipments []*release.Shipment) {
	for _, sh := range shipments {
		if sh.Unproven {
			s.note("%s: the image is unproven, since it has not been seen to work. Until it has, rollbacks and required promotions cannot use it.", sh.Service)
		}
		if sh.Reset != "" {
			s.note("%s: %s.", sh.Service, sh.Reset)
		}
		if spec := sh.Records.Spec; sh.State == record.Failed && spec != nil {
			s.lastLines(ctx, sh.Service, spec, logs.OfFailure(sh.Release, spec), sh.RequestedAt)
		}
	}
}

func (s *shipper) write(ctx context.Context, shipments []*release.Shipment) *failure {
	for i, sh := range shipments {
		if sh.Exists() {
			continue
		}
		if err := sh.Write(ctx, s.store, s.Sleep, s.comment); err != nil {
			return unwritten(err, shipments[i:])
		}
		if frozen := freeze.Of(sh.Records); frozen != nil && s.noWait && sh.Intent == "" {
			s.note("%s: release %d will be rejected: %s", sh.Service, sh.Version, frozen)
		} else if sh.Records.Spec == nil {
			s.note("%s has no stack yet; release %d goes out once it has been deployed.", sh.Service, sh.Version)
		}
	}
	return nil
}

// unwritten returns the failure of the first shipment's write, and names the others.
func unwritten(err error, rest []*release.Shipment) *failure {
	if len(rest) == 1 {
		return failureOf(err)
	}
	var names []string
	for _, sh := range rest[1:] {
		names = append(names, sh.Service)
	}
	return failureOf(err).then("No release was requested for: " + list(names))
}

func (s *shipper) render(shipments []*release.Shipment) {
	for _, sh := range shipments {
		if sh.Image == "" {
			s.say("%s: %s", sh.Headline(), sh.Requested)
		} else {
			s.say("%s: %s", sh.Headline(), sh.Image)
		}
	}
}

// verdict returns the error for the shipments that did not succeed.
func (s *shipper) verdict(shipments []*release.Shipment, stopped *failure) error {
	var bad []error
	var open []string
	for _, sh := range shipments {
		if !sh.State.Final() {
			open = append(open, sh.Service)
		} else if sh.State != record.Succeeded {
			bad = append(bad, errors.New(sh.Story()))
		}
	}
	if stopped != nil {
		stopped.error = errors.Join(append(bad, stopped.error)...)
		return stopped.then("The release of " + list(open) + " was not cancelled, and goes on. For its result, run: " + s.command("history", open[0]))
	}
	if len(bad) > 0 {
		return no("%w", errors.Join(bad...))
	}
	return nil
}
