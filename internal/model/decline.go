package model

// These errors sort the answers with which AWS declines a call, by what to do next. The callers of AWS return
// them, and the state machine, which knows no SDK, acts on them.

// NotYet is an answer that a later call may not get.
type NotYet string

func (n NotYet) Error() string { return string(n) }

// Spent is a NotYet that has used up the call's idempotency token. The next call needs a new one.
type Spent string

func (s Spent) Error() string { return string(s) }

// Refusal is an answer that trying again will not change.
type Refusal string

func (r Refusal) Error() string { return string(r) }
