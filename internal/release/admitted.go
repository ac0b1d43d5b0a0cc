package release

import "github.com/holdfast/holdfast/internal/record"

// followStack keeps the good image tied to the stack in which it ran.
func (d *decision) followStack() bool {
	gone := d.Stack.Absent() && (d.s.StackID != "" || d.s.Good != record.NoImage)
	replaced := !d.Stack.Absent() && !d.Stack.Busy() && d.Stack.ID != d.s.StackID
	switch {
	case !gone && !replaced:
		return false
	case d.s.Active.Exists():
		return d.endActive(record.Failed, "the stack "+d.Stack.Name+" was deleted during the release")
	case gone:
		d.s.Good, d.s.StackID, d.s.Repair = record.NoImage, "", record.Attempt{}
		return d.Admitted.Image == "" || d.admit()
	}
	image := d.Stack.Image
	if image == "" || image == record.NoImage {
		d.s.Good = record.NoImage
	} else if image != d.s.Good && !d.adopt(image) {
		return false
	}
	d.s.StackID, d.s.Repair = d.Stack.ID, record.Attempt{}
	return d.Admitted.Image == d.s.Good || d.admit()
}

// keepAdmitted holds admitted-image at the value that the status calls for.
func (d *decision) keepAdmitted() bool {
	found, want := d.Admitted.Image, d.s.Admitted()
	switch {
	case found == want:
		return false
	case found == "" && d.Stack.Absent() && !d.Listed:
		return false // the service has been removed, and its parameters with it
	case found == "":
		d.notice("admitted-image was deleted; restored %s", want)
		return d.admit()
	case !d.Admitted.Modified.After(d.s.MovedAt):
		return d.admit() // the controller's own write was lost, or has yet to spread
	}

	// Someone else wrote it. With a deploy, that is the way out when the controller is down.
	ownUpdate := d.Stack.update(d.s.Active.Token).Cancellable() || d.Stack.update(d.s.Repair.Token).Cancellable()
	switch {
	case found == record.NoImage:
	case d.Stack.Busy() && !ownUpdate:
		return false // that deploy may be under way, and no other can start meanwhile
	case d.Stack.Idle() && d.Stack.Image == found && d.Service.Image == found && d.deployedSince():
		if state := d.s.Active.State; state == record.RollingOut || state == record.Restoring {
			return d.endActive(record.Superseded, "someone wrote "+found+" to admitted-image and deployed it")
		}
		return d.adopt(found)
	}
	d.notice("someone wrote %s to admitted-image; put back %s. To release an image, write desired-image", found, want)
	return d.admit()
}

// deployedSince reports whether it took a deploy to make the stack hold the foreign value.
func (d *decision) deployedSince() bool {
	return d.Admitted.Image != d.s.Good || len(d.Stack.Updates) > 0 && !d.Stack.Updates[0].Started.Before(d.Admitted.Modified)
}

// adopt accepts an image that a deploy has made the running one, and puts it in the history.
func (d *decision) adopt(image string) bool {
	const reason = "a stack deploy made this the running image; the controller did not check it"
	if !d.end(record.Release{ID: record.NewID(0, d.Now), Image: image, Intent: record.Adoption}, record.Succeeded, reason) {
		return false
	}
	d.notice("kept %s: %s", image, reason)
	d.s.Good, d.s.Repair = image, record.Attempt{}
	return true
}
