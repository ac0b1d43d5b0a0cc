// The CDK app: holdfast.yaml in, stacks out. Add resources of your own between
// stacks.New and Synth.
package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/stacks"
)

func main() {
	constructs.Main(func() error {
		cfg, err := stacks.LoadConfig()
		if err != nil {
			return err
		}
		app := awscdk.NewApp(nil)
		stacks.New(app, cfg)
		app.Synth(nil)
		return nil
	})
}
