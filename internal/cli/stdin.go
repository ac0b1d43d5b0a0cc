package cli

import (
	"context"
	"errors"
)

var errInterruptedRead = errors.New("interrupted")

// readUntilDone abandons a read when the context ends. The process catches interrupts, so none would end the read.
func readUntilDone(ctx context.Context, read func() ([]byte, error)) (string, error) {
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return string(text), err
	case <-ctx.Done():
		return "", errInterruptedRead
	}
}
