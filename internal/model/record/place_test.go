package record

import (
	"fmt"
	"testing"
)

func TestTagsListManyPlacesWithinAWSsLimits(t *testing.T) {
	places := []Place{{"open", UnnamedAccount, "eu-west-1"}}
	for i := range 139 {
		places = append(places, Place{fmt.Sprint("env", i), "222222222222", "eu-west-1"})
	}
	tags := PlaceTags(places)
	for key, value := range tags {
		if len(value) > 256 || len(tags) > 5 {
			t.Errorf("%s is one of %d tags, and has %d characters", key, len(tags), len(value))
		}
	}
	for _, p := range append(places, Place{"open", "333333333333", "eu-west-1"}) {
		if !p.ListedIn(tags) {
			t.Errorf("%v is not listed", p)
		}
	}
	for _, p := range []Place{{"env1", "333333333333", "eu-west-1"}, {"env1", "222222222222", "eu-west-2"}, {"new", "222222222222", "eu-west-1"}} {
		if p.ListedIn(tags) {
			t.Errorf("%v is listed", p)
		}
	}
}
