//go:build !unix

package cli

import (
	"errors"
	"os"
)

// waitingRead gets the result of the read that is under way, if there is one. A console has no read that returns at once.
var waitingRead chan []byte

// pendingInput returns what the terminal has for us, if anything.
func pendingInput() ([]byte, error) {
	if waitingRead == nil {
		waitingRead = make(chan []byte, 1)
		go func(result chan<- []byte) {
			chunk := make([]byte, 8192)
			n, _ := os.Stdin.Read(chunk) // a failed read gives nothing
			result <- chunk[:n]
		}(waitingRead)
	}
	select {
	case chunk := <-waitingRead:
		waitingRead = nil
		if len(chunk) == 0 {
			return nil, errors.New("the terminal has closed")
		}
		return chunk, nil
	default:
		return nil, nil
	}
}
