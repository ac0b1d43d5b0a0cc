package controller

import (
	"context"
	"math"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

// recall works out from the other records which requests have been dealt with, when
// there is no status. If it has been deleted, old requests would otherwise run again.
func (p *pass) recall(ctx context.Context) error {
	status, records := &p.world.Status, p.records
	if !records.LastEnded.Exists() && records.Proven.Format == 0 {
		return p.recallWithoutRecords(ctx)
	}
	past, err := p.past(ctx)
	status.Checked = records.Proven.Through
	for _, r := range past {
		if r.Intent != record.Adoption && !status.Checked.After(r.ID) {
			status.Checked, status.Release = r.ID, r
		}
		if r.Brought() && r.Settings.TakeAway() {
			status.TookAway = r.Version
		}
		if r.Brought() { // the stack has the last word on this
			status.Good, status.GoodProof, status.GoodRelease = r.Image, record.Seen, 0
			if r.Unproven {
				status.GoodProof, status.GoodRelease = record.Unseen, r.Version
			}
		}
	}
	if err == nil {
		err = p.recallRepair(ctx, past)
	}
	if err != nil {
		return err
	}
	return p.recallOpen(ctx, past)
}

// recallRepair recognizes a stack that has yet to be rid of a release which did not succeed, as when it is stuck.
// In a stack that the status does not know, that image would become the good one.
func (p *pass) recallRepair(ctx context.Context, past []record.Release) error {
	givenUp := map[string]record.Release{}
	for _, r := range past {
		if r.Brought() {
			clear(givenUp)
		} else if r.Image != "" && r.Intent != record.Deploy { // a deploy's image has its settings, which no repair takes back
			givenUp[r.Image] = r
		}
	}
	if len(givenUp) == 0 {
		return nil
	}
	stack, err := p.live.Locate(ctx, p.service, p.stackName(p.service), "", p.records.Spec)
	status := &p.world.Status
	if r, holdsOne := givenUp[stack.Image]; holdsOne && p.records.Admitted.Value != r.Image && (status.Good != "" || r.Set.Exists()) {
		status.StackID, status.FirstSetFailed = stack.ID, status.Good == ""
	}
	return err
}

// recallWithoutRecords tells a new service from one that has lost all its records by
// admitted-image. The latter's requests are old if they came before that parameter's last write.
// If it holds an image, they are also old unless they have just been written.
func (p *pass) recallWithoutRecords(ctx context.Context) error {
	const justWritten = 2 * time.Minute // the sweep, which makes up for a lost event, and a margin
	const notice = "the service's status, history and proven parameters are missing, so none of " +
		"the earlier requests will run; if the latest image has not gone out, release it again"
	admitted := p.records.Admitted
	if admitted.Version == 0 || admitted.Version == 1 && admitted.Value == record.NoImage {
		return nil
	}
	moved, recent := record.NewID(math.MaxInt64, admitted.Modified), record.NewID(0, p.Now().Add(-justWritten))
	requests, err := p.store.Requests(ctx, p.service, record.ID{})
	for _, r := range requests {
		if !r.ID().After(moved) || admitted.Value != record.NoImage && !r.ID().After(recent) {
			p.world.Status.Checked = r.ID()
			p.world.Status.Notice = record.Notice{At: p.Now(), Text: notice}
		}
	}
	return err
}
