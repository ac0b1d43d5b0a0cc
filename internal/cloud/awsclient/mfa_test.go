package awsclient

import (
	"context"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/aws-sdk-go-v2/service/sts/types"
)

// lasting is an STS whose sessions last that long.
type lasting time.Duration

func (l lasting) AssumeRole(context.Context, *sts.AssumeRoleInput, ...func(*sts.Options)) (*sts.AssumeRoleOutput, error) {
	return &sts.AssumeRoleOutput{Credentials: &types.Credentials{Expiration: new(time.Now().Add(time.Duration(l)))}}, nil
}

func TestMFAAsksAgainOnlyForAnotherRoleOrASessionThatIsEnding(t *testing.T) {
	for _, c := range []struct {
		left       time.Duration
		secondRole string
		questions  int
	}{{time.Hour, "dev", 1}, {time.Hour, "prod", 2}, {time.Minute, "dev", 2}} {
		asked := 0
		client := mfaClient{&MFA{Ask: func(context.Context, string, string) (string, error) {
			asked++
			return "123 456\r\n", nil
		}}, lasting(c.left)}
		for _, role := range []string{"dev", c.secondRole} {
			if _, err := client.AssumeRole(t.Context(), &sts.AssumeRoleInput{RoleArn: &role, SerialNumber: new("device")}); err != nil {
				t.Fatal(err)
			}
		}
		if asked != c.questions {
			t.Errorf("%+v: it asked %d times", c, asked)
		}
	}
}
