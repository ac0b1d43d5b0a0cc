// One DecoupledService in a stack of your own, with no config file and no controller.
// Write an image to the parameter, then deploy:
//
//	aws ssm put-parameter --name /team/mailer/image --type String --overwrite --value REPOSITORY@sha256:…
//	npx cdk deploy --app 'go run ./examples/own-stack'
package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/examples/own-stack/mailer"
)

func main() {
	constructs.Main(func() error {
		app := awscdk.NewApp(nil)
		mailer.NewStack(app)
		app.Synth(nil)
		return nil
	})
}
