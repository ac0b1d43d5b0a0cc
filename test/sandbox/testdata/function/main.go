// Command function is a custom resource that reports its environment.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/cfn"
	"github.com/aws/aws-lambda-go/lambda"
)

func main() {
	report := cfn.LambdaWrap(func(context.Context, cfn.Event) (string, map[string]any, error) {
		return "report", map[string]any{"Greeting": os.Getenv("GREETING"), "Key": os.Getenv("AWS_ACCESS_KEY_ID")}, nil
	})
	lambda.Start(func(ctx context.Context, event cfn.Event) (string, error) {
		if event.ResponseURL == "" {
			return "", nil
		}
		return report(ctx, event)
	})
}
