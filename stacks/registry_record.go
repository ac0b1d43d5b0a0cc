package stacks

import (
	"cmp"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecr"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/model/record"
)

// recordEnvironments tells holdfast prune which environments pull from the registry, whatever config it is given.
//
// A record outlives its environment's removal from the config, since the environment may still run. With a fixed
// name, the record would then stop the environment from coming back. So its name ends in that of a second
// parameter, which CloudFormation makes up anew each time.
//
// The repositories' tags list the environments of other accounts too, for holdfast deploy to check before it creates one.
func (r *Registry) recordEnvironments(cfg *config.Config) {
	var elsewhere []record.Place
	for _, at := range cfg.Locations() {
		place := record.Place{Environment: at.Name, Account: cmp.Or(at.Account, record.UnnamedAccount), Region: at.Region}
		account := place.Account
		if at.Account == "" && cfg.Registry.Account == "" { // such an environment pulls only from its own account
			account, place.Account = "own", *r.Stack.Account()
		}
		if cfg.Registry.Account != "" && at.Account != cfg.Registry.Account {
			elsewhere = append(elsewhere, place)
		}
		// The id changes whenever the record's name would, so that no name is used twice.
		scope := base.NewConstruct(r.Stack, jsii.String("Environment "+at.Name+" "+account+" "+at.Region))
		mark := awsssm.NewCfnParameter(scope, jsii.String("Mark"), &awsssm.CfnParameterProps{
			Type:  jsii.String("String"),
			Value: jsii.String("This parameter's name ends that of one under " + record.RegistryPath(cfg.App) + "."),
		})
		awsssm.NewCfnParameter(scope, jsii.String("Record"), &awsssm.CfnParameterProps{
			Name:  jsii.String(place.Parameter(cfg.App, *mark.Ref())),
			Type:  jsii.String("String"),
			Value: jsii.String("holdfast prune spares the images that this environment needs. Delete this only once the environment is gone."),
		}).ApplyRemovalPolicy(awscdk.RemovalPolicy_RETAIN_ON_UPDATE_OR_DELETE, nil)
	}
	for key, value := range record.PlaceTags(elsewhere) {
		for _, repository := range r.Repositories { // the CDK sorts a resource's tags
			repository.Node().DefaultChild().(awsecr.CfnRepository).Tags().SetTag(&key, &value, nil, nil)
		}
	}
}
