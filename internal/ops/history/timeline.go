package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Release is one of a named service.
type Release struct {
	Service string `json:"service"`
	record.Release
}

// An Entry is a set, or a release that is in none.
type Entry struct {
	RequestedAt time.Time `json:"requestedAt"`
	// State is that of a member that has not ended, or else of the one at fault.
	//manual:publish
	State    record.State `json:"state"`
	Set      record.Set   `json:"set,omitzero"`
	Releases []Release    `json:"releases"`
}

// Lead returns the release that speaks for the entry: one that has yet to end, or else the one that the others blame.
func (e Entry) Lead() Release {
	rank := func(r Release) int {
		switch {
		case !r.State.Final():
			return 0
		case r.State == record.Succeeded:
			return 4
		case slices.ContainsFunc(e.Releases, func(other Release) bool { return other.FailedService == r.Service }):
			return 1
		case r.FailedService == "":
			return 2
		}
		return 3
	}
	return slices.MinFunc(e.Releases, func(a, b Release) int { return cmp.Compare(rank(a), rank(b)) })
}

// Timeline returns the services' last entries, the one that was requested last first.
func (h *Reader) Timeline(ctx context.Context, services []store.Records, limit int) ([]Entry, error) {
	var all []Release
	entries := []Entry{}
	err := h.Since(ctx, services, func(r store.Records, past []record.Release) time.Time {
		for _, known := range slices.Concat(past, []record.Release{r.Status.Active.Release, r.Status.Next}) {
			hasEndedSince := !known.State.Final() && slices.ContainsFunc(past, func(p record.Release) bool { return p.Is(known.ID) })
			if known.Exists() && !hasEndedSince {
				all = append(all, Release{r.Service.Name, known})
			}
		}
		if entries = Entries(all); len(entries) < limit {
			return time.Time{}
		}
		entries = entries[:limit]
		return entries[limit-1].RequestedAt
	})
	return entries, err
}

// Entries groups releases by their sets, newest first. It leaves out an entry of which nothing has ended.
func Entries(releases []Release) []Entry {
	entries, latest := []Entry{}, map[string]int{}
	for _, r := range slices.SortedStableFunc(slices.Values(releases), func(a, b Release) int { return a.RequestedAt.Compare(b.RequestedAt) }) {
		i, known := latest[r.Set.Key]
		isOwn := func(member Release) bool { return member.Service == r.Service }
		if !known || !SameSet(entries[i].Releases[0].Release, r.Release) || slices.ContainsFunc(entries[i].Releases, isOwn) {
			i, latest[r.Set.Key] = len(entries), len(entries)
			entries = append(entries, Entry{RequestedAt: r.RequestedAt, Set: r.Set})
		}
		e := &entries[i]
		e.Releases = append(e.Releases, r)
		e.State = e.Lead().State
		if r.Set.Services != "" { // a record that was short of room has only the key
			e.Set = r.Set
		}
	}
	slices.Reverse(entries)
	return slices.DeleteFunc(entries, func(e Entry) bool {
		return !slices.ContainsFunc(e.Releases, func(r Release) bool { return r.State.Final() })
	})
}
