package machine

import "github.com/holdfast/holdfast/internal/model/record"

// A Standing is how far one member of a set has come. The others read it from that service's status.
type Standing int

// The standings, in the order in which a member reaches them. The first two are those of one that will not go out.
const (
	out       Standing = iota - 2 // it has ended without success
	goingBack                     // it has been given up
	missing                       // no request of the service names the set
	Unchecked
	admissible // and not queued yet
	checked    // and waiting for its turn
	free       // to start
	begun      // its pre-release task has yet to pass
	migrated   // it may roll out, or does
	passed     // its health checks and its post-release task, and its stack has nothing left to update
	done       // it has obeyed a verdict of success
)

// A Member is one service's part in a set.
type Member struct {
	Service  string
	Standing Standing
	record.Rollout
	// After names the services that it is released after.
	After []string
	// Revision is that of the status which says all this.
	Revision int64
}

// MemberIn finds, in a service's status, the request that is in the same set as another.
func MemberIn(service string, status record.Status, with record.Release) Member {
	s := statusOf(status)
	for _, r := range []request{s.Active, s.Next} {
		if r.Set.Key == with.Set.Key {
			return Member{Service: service, Standing: standingOf(r, s.NextIsFree), Rollout: r.stored(), Revision: status.Revision}
		}
	}
	m := MemberAmong(service, []record.Release{status.Release, status.Ended}, with)
	m.Revision = status.Revision
	return m
}

// MemberAmong finds it among requests that are unchecked or have ended. The last one counts.
func MemberAmong(service string, requests []record.Release, with record.Release) Member {
	m := Member{Service: service}
	for _, r := range requests {
		// One that ended long before is of an earlier set, since a client may use an id again.
		isEarlier := r.State.Final() && with.RequestedAt.Sub(r.RequestedAt) > with.Set.Window()
		if r.Set.Key == with.Set.Key && !isEarlier {
			m.Release, m.Standing = r, map[record.State]Standing{record.Pending: Unchecked, record.Succeeded: done}[r.State]
			if r.State.Final() && r.State != record.Succeeded {
				m.Standing = out
			} else if r.State == record.Pending && r.Image != "" {
				m.Standing = admissible
			}
		}
	}
	return m
}

func standingOf(r request, isFree bool) Standing {
	switch r.Phase {
	case Queued:
		if isFree {
			return free
		}
		return checked
	case Migrating, AwaitingDeploy, MigratingAtGate:
		return begun
	case Ready, RestoringToRetry:
		if r.Intent == record.Deploy { // whose migration comes later
			return begun
		}
		return migrated
	case RollingOut, Checking, Concluding:
		return migrated
	case Passed:
		return passed
	case Completing, Finishing:
		return done
	}
	return goingBack
}

// IsMissing reports whether its request has not been found.
func (m Member) IsMissing() bool { return m.Standing == missing }

func (m Member) isDone() bool { return m.Standing == done }

// mayRunItsImage reports whether its stack may have the set's image, or has yet to be rid of it.
func (m Member) mayRunItsImage() bool {
	return m.State == record.RollingOut || m.State == record.Restoring
}
