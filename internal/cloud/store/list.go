package store

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
)

// List returns the sorted names of the parameters below a path, at fifty a call. It can
// lag behind Get, so it is a hint: a name that it lacks may exist, and one that it has may not.
func (s *Store) List(ctx context.Context, path string) ([]string, error) {
	return s.list(ctx, path, 0)
}

// ListCheaply is List at a cost that does not grow with the account's other
// parameters. SSM may cut its pages before it filters them, so when they come
// mostly empty it turns to ListByReading.
func (s *Store) ListCheaply(ctx context.Context, path string) ([]string, error) {
	const leastPerPage = 25
	names, err := s.list(ctx, path, leastPerPage)
	if errors.Is(err, errSparse) {
		return s.ListByReading(ctx, path)
	}
	return names, err
}

// ListByReading is List by way of the values, at ten a call. It takes the right to read by path.
func (s *Store) ListByReading(ctx context.Context, path string) ([]string, error) {
	found, err := s.below(ctx, path)
	return slices.Sorted(maps.Keys(found)), err
}

// below reads the parameters below a path.
func (s *Store) below(ctx context.Context, path string) (map[string]Parameter, error) {
	pages := ssm.NewGetParametersByPathPaginator(s.ssm, &ssm.GetParametersByPathInput{Path: &path, Recursive: aws.Bool(true)})
	read, err := awsclient.All(ctx, pages, func(page *ssm.GetParametersByPathOutput) []types.Parameter { return page.Parameters })
	found := map[string]Parameter{}
	collect(found, read)
	return found, err
}

var errSparse = errors.New("the pages are mostly empty")

func (s *Store) list(ctx context.Context, path string, leastPerPage int) ([]string, error) {
	var names []string
	pages := ssm.NewDescribeParametersPaginator(s.ssm, &ssm.DescribeParametersInput{
		MaxResults:       aws.Int32(50),
		ParameterFilters: []types.ParameterStringFilter{{Key: aws.String("Path"), Option: aws.String("Recursive"), Values: []string{path}}},
	})
	for read := 0; pages.HasMorePages(); read++ {
		if len(names) < read*leastPerPage {
			return nil, errSparse
		}
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, p := range page.Parameters {
			names = append(names, aws.ToString(p.Name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
