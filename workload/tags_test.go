package workload

import "testing"

func TestNobodyElseSetsTheTagOnWhichRightsRest(t *testing.T) {
	for key, refused := range map[string]int{"holdfast:environment": 1, "Holdfast:Environment": 1, "environment": 0} {
		if problems := CheckTags(map[string]string{key: "blog/prod"}); len(problems) != refused {
			t.Errorf("%s: got %v; want %d problems", key, problems, refused)
		}
	}
}
