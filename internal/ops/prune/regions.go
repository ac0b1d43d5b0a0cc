package prune

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// partitions holds the regions among which one account's credentials work. The SDK does not export its own list.
var partitions = [][]string{
	strings.Fields(`af-south-1 ap-east-1 ap-east-2 ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-south-2
		ap-southeast-1 ap-southeast-2 ap-southeast-3 ap-southeast-4 ap-southeast-5 ap-southeast-6 ap-southeast-7
		ca-central-1 ca-west-1 eu-central-1 eu-central-2 eu-north-1 eu-south-1 eu-south-2 eu-west-1 eu-west-2 eu-west-3
		il-central-1 me-central-1 me-south-1 me-west-1 mx-central-1 sa-east-1 sa-west-1
		us-east-1 us-east-2 us-west-1 us-west-2`),
	{"cn-north-1", "cn-northwest-1"},
	{"us-gov-east-1", "us-gov-west-1"},
}

// strays returns the app's environments in those regions of the sites' accounts to which no site leads. A plain
// cdk deploy can create one there that the registry has not recorded, and its account may already pull.
func strays(ctx context.Context, app string, known []*site) []*site {
	found, _ := awsclient.ReadEach(ctx, otherRegions(known), func(ctx context.Context, place Environment) ([]*site, error) {
		const patience = 15 * time.Second
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		// Most regions refuse: the account has not enabled them, or its organization forbids them.
		names, _ := store.New(place.AWS).List(ctx, record.Root+app)
		var here []*site
		for _, service := range record.ServicesWithStacks(names) {
			place.Name = service.Environment.Name
			if !slices.ContainsFunc(here, func(s *site) bool { return s.Name == place.Name }) {
				here = append(here, &site{Environment: place, stray: true})
			}
		}
		return here, nil
	})
	return slices.Concat(found...)
}

// otherRegions returns a way into each region that has no site, for each account that can be reached.
func otherRegions(known []*site) (places []Environment) {
	covered := map[record.Place]bool{}
	for _, s := range known {
		covered[record.Place{Account: s.Account, Region: s.AWS.Region}] = true
	}
	for _, s := range known {
		partition := slices.IndexFunc(partitions, func(regions []string) bool { return slices.Contains(regions, s.AWS.Region) })
		if s.Unreachable != nil || partition < 0 {
			continue
		}
		for _, region := range partitions[partition] {
			here := record.Place{Account: s.Account, Region: region}
			if !covered[here] {
				place := Environment{AWS: s.AWS, Account: s.Account, Named: true}
				place.AWS.Region, covered[here] = region, true
				places = append(places, place)
			}
		}
	}
	return places
}
