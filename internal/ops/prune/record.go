package prune

import (
	"context"
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A placeRecord is a parameter in which the registry stack has recorded an environment.
type placeRecord struct {
	record.Place
	parameter string
	// inStack is false once the stack has been deployed from a config that lacks the place.
	inStack bool
}

// records returns all that the registry stack has ever recorded. A listing may lag, so it adds the stack's own parameters.
func (p Pruner) records(ctx context.Context, stack string, owned []string) (records []placeRecord, err error) {
	listed, err := store.New(p.Registry).List(ctx, record.RegistryPath(p.App))
	if err != nil {
		return nil, fmt.Errorf("the environments that %s records: %w", stack, err)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed, owned)))) {
		if place, ok := record.ParsePlace(p.App, name); ok {
			records = append(records, placeRecord{place, name, slices.Contains(owned, name)})
		}
	}
	if !slices.ContainsFunc(records, func(r placeRecord) bool { return r.inStack }) {
		return nil, fmt.Errorf("the stack %s records no environments, so prune cannot tell who pulls from it; "+
			"with a holdfast.yaml that has them all, run: npx cdk deploy registry", stack)
	}
	return records, nil
}
