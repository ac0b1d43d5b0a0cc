//go:build unix

package cli

import (
	"errors"
	"os"
	"syscall"
)

// pendingInput returns what the terminal has for us, if anything. It leaves no read waiting, which would take another's input.
func pendingInput() ([]byte, error) {
	terminal, chunk := int(os.Stdin.Fd()), make([]byte, 8192)
	if err := syscall.SetNonblock(terminal, true); err != nil {
		return nil, err
	}
	defer syscall.SetNonblock(terminal, false) //nolint:errcheck // it has just worked
	switch n, err := syscall.Read(terminal, chunk); {
	case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.EINTR):
		return nil, nil
	case err != nil, n == 0:
		return nil, errors.New("the terminal has closed")
	default:
		return chunk[:n], nil
	}
}
