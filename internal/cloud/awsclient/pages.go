package awsclient

import "context"

// A Paginator is any of the SDK's.
type Paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// All joins the items of every page. With an error it returns none.
func All[Page, Options, Item any](ctx context.Context, p Paginator[Page, Options], items func(Page) []Item) (all []Item, err error) {
	for p.HasMorePages() {
		page, err := p.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}
