package logs

import (
	"context"
	"maps"
	"time"
)

// CloudWatch is searched by the time at which an event was printed, and events
// arrive late and out of order. So each poll reads an overlap again: usually a short
// one, and now and then one long enough for a log driver that had to retry.
const (
	shortOverlap = 15 * time.Second
	longOverlap  = 10 * time.Minute
	longEvery    = 30 * time.Second
)

// A Follower reads a query again and again, and passes each event on once.
type Follower struct {
	reader *Reader
	query  Query
	seen   map[string]time.Time
	// newest is the latest event's time. It, not this machine's clock, says how far an unfiltered log has been read.
	newest time.Time
	// floor is where the next long read starts. Nothing older is read or remembered.
	floor, lastLong time.Time
}

// Follow returns a Follower that has read nothing yet.
func (r *Reader) Follow(q Query) *Follower {
	return &Follower{reader: r, query: q, seen: map[string]time.Time{}, floor: q.Since}
}

// Poll passes on the events that earlier polls have not.
func (f *Follower) Poll(ctx context.Context, now time.Time, emit func(Event) error) error {
	q, long := f.query, now.Sub(f.lastLong) >= longEvery
	if q.Since = f.floor; !long {
		q.Since = f.back(shortOverlap)
	}
	err := f.reader.Read(ctx, q, func(e Event) error {
		if _, repeat := f.seen[e.id]; repeat {
			return nil
		}
		f.seen[e.id] = e.Time
		if e.Time.After(f.newest) && !e.Time.After(now) {
			f.newest = e.Time
		}
		return emit(e)
	})
	if err == nil && q.Filter != "" && f.newest.Before(now.Add(-shortOverlap)) {
		f.newest = now.Add(-shortOverlap) // or each poll would search a busy log again, from the last match on
	}
	if err == nil && long {
		f.floor, f.lastLong = f.back(longOverlap), now
		maps.DeleteFunc(f.seen, func(_ string, at time.Time) bool { return at.UnixMilli() < f.floor.UnixMilli() })
	}
	return err
}

func (f *Follower) back(overlap time.Duration) time.Time {
	if start := f.newest.Add(-overlap); start.After(f.floor) {
		return start
	}
	return f.floor
}
