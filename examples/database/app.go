// The usual app, with a database and a queue added to each environment:
//
//	npx cdk synth --quiet --app 'go run ./examples/database' -c config=examples/database/holdfast.yaml
//	holdfast deploy --env prod --assembly cdk.out
package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/examples/database/data"
	"github.com/holdfast/holdfast/stacks"
)

func main() {
	constructs.Main(func() error {
		cfg, err := stacks.LoadConfig()
		if err != nil {
			return err
		}
		app := awscdk.NewApp(nil)
		for _, env := range stacks.New(app, cfg).Environments {
			data.Add(env)
		}
		app.Synth(nil)
		return nil
	})
}
