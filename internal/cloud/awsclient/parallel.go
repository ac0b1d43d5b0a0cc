package awsclient

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// ReadEach passes items through a read, a few at a time: a hundred in turn would be slow, and all at once throttled.
func ReadEach[In, Out any](ctx context.Context, items []In, read func(context.Context, In) (Out, error)) ([]Out, error) {
	const atOnce = 6
	results := make([]Out, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = read(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}
