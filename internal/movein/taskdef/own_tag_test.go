package taskdef

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/movein/draft"
)

func TestTagOfAnotherHoldfastAppIsLeftOut(t *testing.T) {
	service, notes := imported(t, `{"family": "api", "cpu": "256", "memory": "512",
		"containerDefinitions": [{"name": "app", "image": "ghcr.io/acme/api:1"}],
		"tags": [{"key": "holdfast:environment", "value": "blog/prod"}, {"key": "team", "value": "web"}]}`, draft.Options{})
	if len(service.Tags) != 1 || !strings.Contains(notes, "holdfast:environment") {
		t.Errorf("got the tags %v and the notes %s; want team alone, and a note on the other", service.Tags, notes)
	}
}
