// The controller is the Lambda function of an environment's release stack. Synthesis builds it.
package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/engine/controller"
)

func main() {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	cfg, err := awsclient.Load(context.Background())
	if err != nil {
		slog.Error("cannot configure the AWS SDK", "error", err)
		os.Exit(1)
	}
	lambda.Start(controller.New(cfg, controller.SettingsFrom(os.Getenv)))
}
