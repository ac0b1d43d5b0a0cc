package deploy

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
)

func TestExpressIsRefusedSinceItCanReportAnUpdateThatDidNotHappen(t *testing.T) {
	if _, err := ParseFlags([]string{"--express"}); err == nil {
		t.Error("it was taken")
	}
}

// cdk reads each of its flags from a variable too.
func TestRefusedFlagsDoNotReachCDKAsVariables(t *testing.T) {
	t.Setenv("CDK_EXECUTE", "false")
	t.Setenv("CDK_HOTSWAP", "true")
	t.Setenv("CDK_DEBUG", "true")
	var got []string
	cdk := CDK{Start: func(_ context.Context, c Command) <-chan error {
		got = slices.DeleteFunc(awsclient.Environ(c.Env), func(v string) bool { return !strings.HasPrefix(v, "CDK_") })
		return nil
	}}
	if _, err := cdk.start(t.Context(), "deploy"); err != nil {
		t.Fatal(err)
	}
	if slices.Contains(got, "CDK_EXECUTE=false") || slices.Contains(got, "CDK_HOTSWAP=true") || !slices.Contains(got, "CDK_DEBUG=true") {
		t.Errorf("cdk got %q", got)
	}
}
