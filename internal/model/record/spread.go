package record

import "time"

// A read of Parameter Store may not show a write that has just been made. AWS gives no bound for that.
const (
	// SpreadTime is how long a writer waits before it counts on every reader seeing its write.
	SpreadTime = 5 * time.Second
	// GoneAfter is how long a record that was seen once must be missing before it counts as deleted.
	GoneAfter = time.Minute
)
