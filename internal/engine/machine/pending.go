package machine

import (
	"fmt"

	"github.com/holdfast/holdfast/internal/model/record"
)

// pendingRules take the oldest unchecked request. An admissible one replaces the one that
// waits; a rejected one replaces nothing.
var pendingRules = []Rule{{
	Name: "ending-unannounced", Waits: true, // whatever the check finds may end a request too
	when: func(s *situation) bool { return s.Status.Ended.Exists() },
}, {
	Name: "frozen", To: to(Rejected),
	when: func(s *situation) bool { return s.frozenOut(s.oldest()) },
	then: func(t *turn) { t.move(t.oldest(), Rejected, t.freezeReason()) },
}, {
	Name: "cancel-taken", To: to(Succeeded),
	when: func(s *situation) bool { return s.cancelTaken(s.oldest()) },
	then: func(t *turn) {
		t.move(t.oldest(), Succeeded, fmt.Sprintf("release %d is cancelled", t.oldest().Cancels))
	},
}, {
	Name: "request-uninspected",
	when: func(s *situation) bool { return s.verdict(s.oldest()) == Verdict{} },
	then: func(t *turn) { t.inspect(t.oldest()) },
}, {
	Name: "request-inadmissible", To: to(Rejected),
	when: func(s *situation) bool { return s.verdict(s.oldest()).Rejection != "" },
	then: func(t *turn) { t.move(t.oldest(), Rejected, t.verdict(t.oldest()).Rejection) },
}, {
	Name: "request-admissible", To: to(Queued),
	when: func(s *situation) bool { return s.verdict(s.oldest()).Image != "" },
	then: func(t *turn) {
		r := t.oldest()
		r.Image = t.verdict(r).Image
		t.move(r, Queued, "")
	},
}, {
	// From here on, the registry gives no answer. That must not hold up a rollback.
	Name: "outage-with-no-rollback-behind", Waits: true,
	when: func(s *situation) bool { return !s.rollbackBehind().Exists() },
}, {
	Name: "rollback-behind-uninspected",
	when: func(s *situation) bool { return s.verdict(s.rollbackBehind()) == Verdict{} },
	then: func(t *turn) { t.inspect(t.rollbackBehind()) },
}, {
	Name: "rollback-passes-outage", To: to(Superseded),
	when: otherwise,
	then: func(t *turn) {
		const reason = "release %d, a rollback, was requested before this one could be checked, and replaced it"
		t.move(t.oldest(), Superseded, fmt.Sprintf(reason, t.rollbackBehind().Version))
	},
}}

func (s *situation) oldest() request { return s.Unchecked[0] }

// verdict returns the zero Verdict for a request that this pass has not inspected.
func (s *situation) verdict(r request) Verdict { return s.Verdicts[r.Version] }

// outage says why the requests cannot be checked, or "".
func (s *situation) outage() string {
	if len(s.Unchecked) == 0 {
		return ""
	}
	return s.verdict(s.oldest()).Outage
}

// rollbackBehind returns the first rollback behind the oldest request that is admissible or may be.
func (s *situation) rollbackBehind() request {
	for _, r := range s.Unchecked[1:] {
		if v := s.verdict(r); r.Intent == record.Rollback && v.Rejection == "" && v.Outage == "" {
			return r
		}
	}
	return request{}
}
