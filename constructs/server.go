package constructs

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssecretsmanager"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/workload"
)

// ServerProps are what a database and a cache both need. The first is required.
type ServerProps struct {
	// Vpc is where the store runs.
	Vpc awsec2.IVpc
	// Subnets are those in which it runs, in at least two zones. None may be public. By default, the VPC's private subnets.
	Subnets *awsec2.SubnetSelection
	// Protected has the store and its secrets stay when they are deleted or replaced, and makes two zones the default.
	// By default a final snapshot stays.
	Protected bool
}

// A Server is what a [Database] and a [Cache] have in common: a port in the VPC, and a password.
type Server struct {
	// SecurityGroup is the store's own. It lets in only the services that use the store, and those of [Server.Admit].
	SecurityGroup awsec2.SecurityGroup
	// Secret is JSON with the keys url, host, port, user and password, and for a database name.
	//
	// Services read even the host from it. An export could not change while in use, as the host does in a restore.
	Secret awssecretsmanager.ISecret

	store    Store
	kind     workload.Kind
	port     int
	subnets  *awsec2.SubnetSelection
	password awscdk.SecretValue
	// login has those of the settings that decide what the secret holds. It is empty while all are the defaults.
	login string
	// parts is what becomes of all but the data. It must stay if that does, or the stack could not be deleted.
	parts    awscdk.RemovalPolicy
	admitted map[string]bool // the security groups that need no rule from a service
}

var serverPorts = map[workload.Kind]int{workload.Postgres: 5432, workload.MySQL: 3306, workload.Valkey: 6379}

// newServer returns one that is yet to be built. Embed it before the construct is made, since jsii refuses an empty one.
func newServer(kind workload.Kind) Server {
	return Server{kind: kind, port: serverPorts[kind], admitted: map[string]bool{}}
}

// build checks the props, raises their mistakes with those of the settings, and adds the security group and the password.
func (s *Server) build(store Store, props ServerProps, passwordVersion int, m mistakes) {
	s.store = store
	if props.Vpc == nil {
		m.addf("Vpc", "missing; give the VPC in which the store runs")
	} else if selected := props.Vpc.SelectSubnets(props.Subnets); *selected.HasPublic || len(*selected.SubnetIds) == 0 {
		m.addf("Subnets", "a store is never public, so it needs private subnets; add some to the VPC, or select only those")
	} else {
		s.subnets = &awsec2.SubnetSelection{Subnets: selected.Subnets}
	}
	m.raise(store)

	s.parts = removal(props.Protected, awscdk.RemovalPolicy_DESTROY)
	s.SecurityGroup = awsec2.NewSecurityGroup(store, jsii.String("SecurityGroup"), &awsec2.SecurityGroupProps{Vpc: props.Vpc, AllowAllOutbound: jsii.Bool(false)})
	s.SecurityGroup.ApplyRemovalPolicy(s.parts)

	// Any edit to how it is generated would make a new password, which neither the store nor the other secret would get.
	// So that must never change. Another version has another name, which replaces the secret, and they follow their references to it.
	password := awssecretsmanager.NewSecret(store, jsii.String("Password"), &awssecretsmanager.SecretProps{
		SecretName:           s.secretName(fmt.Sprint("password/", passwordVersion)),
		Description:          jsii.String("The password of a Holdfast store. Do not edit it; raise the store's passwordVersion."),
		GenerateSecretString: &awssecretsmanager.SecretStringGenerator{ExcludePunctuation: jsii.Bool(true), PasswordLength: jsii.Number(32)},
		RemovalPolicy:        s.parts,
	})
	// A password that has been replaced opens nothing, and would be in the way if its version came back.
	password.Node().DefaultChild().(awssecretsmanager.CfnSecret).CfnOptions().SetUpdateReplacePolicy(awscdk.CfnDeletionPolicy_DELETE)
	s.password = password.SecretValue()
	acknowledge(store, "E1029", "A ${…} in a parameter is text for the engine, not a forgotten Fn::Sub.")
}

// publish adds the secret that services read. Nothing in it needs escaping, in a URL or in JSON.
func (s *Server) publish(scheme, user, host, name, query string) {
	password := *s.password.UnsafeUnwrap() // a dynamic reference
	url, named := fmt.Sprintf("%s://%s:%s@%s:%d", scheme, user, password, host, s.port), ""
	if name != "" {
		url, named = url+"/"+name+"?"+query, `"name":"`+name+`",`
	}
	text := fmt.Sprintf(`{"url":"%s","host":"%s","port":"%d",%s"user":"%s","password":"%s"}`, url, host, s.port, named, user, password)

	secret := awssecretsmanager.NewSecret(s.store, jsii.String("Connection"), &awssecretsmanager.SecretProps{
		SecretName:        s.secretName("connection"),
		Description:       jsii.String("How services reach a Holdfast store. Do not edit it; its stack writes it."),
		SecretStringValue: awscdk.SecretValue_UnsafePlainText(&text),
		RemovalPolicy:     s.parts,
	})
	// By its ARN, so that no grant can add a resource policy to the store's stack.
	s.Secret = awssecretsmanager.Secret_FromSecretCompleteArn(s.store, jsii.String("Reference"), secret.SecretArn())
}

// loginOf takes no digest, since the snapshot's name may be a token.
func loginOf(passwordVersion int, snapshot string) string {
	if passwordVersion == 1 {
		return snapshot
	}
	return strings.TrimSpace(fmt.Sprint(snapshot, " password-", passwordVersion))
}

// secretName has a part of the stack's id in it, so that a secret which has outlived its stack is not in the way of a new one.
func (s *Server) secretName(last string) *string {
	stack := awscdk.Stack_Of(s.store)
	place := digest(strings.TrimPrefix(*s.store.Node().Path(), *stack.Node().Path()))
	return jsii.String(awsname.StoreSecrets + *stack.StackName() + "/" + place + "/" + *part(0, "-", part(2, "/", stack.StackId())) + "/" + last)
}

// Kind returns postgres, mysql or valkey.
func (s *Server) Kind() workload.Kind { return s.kind }

// Export exports the security group's id and the secret's ARN, so that no service changes the store's stack.
func (s *Server) Export() {
	exportFrom(s.store, s.SecurityGroup.SecurityGroupId(), s.Secret.SecretArn())
}

// Admit opens the store's port to a security group, with a rule in the store's own stack. Call it for a cluster's
// instances before services in bridge or host mode use the store: each would add the same rule, and EC2 keeps one.
func (s *Server) Admit(id string, group awsec2.ISecurityGroup) {
	s.admitted[*group.SecurityGroupId()] = true
	s.open(s.store, id, group)
}

func (s *Server) open(scope base.Construct, id string, to awsec2.ISecurityGroup) awsec2.CfnSecurityGroupIngress {
	return awsec2.NewCfnSecurityGroupIngress(scope, &id, &awsec2.CfnSecurityGroupIngressProps{
		GroupId: s.SecurityGroup.SecurityGroupId(), SourceSecurityGroupId: to.SecurityGroupId(),
		IpProtocol: jsii.String("tcp"), FromPort: jsii.Number(s.port), ToPort: jsii.Number(s.port),
		Description: jsii.String("From " + *awscdk.Stack_Of(scope).StackName()),
	})
}

// notInLabel matches what a variable's name may have, but ECS refuses in a label's.
var notInLabel = regexp.MustCompile(`[^\w.-]`)

// storeLabel writes such characters in hex, so that each variable keeps a label of its own.
func storeLabel(variable string) string {
	return awsname.StoreLabel + notInLabel.ReplaceAllStringFunc(variable, func(c string) string { return fmt.Sprintf("-%x", c) })
}

func (s *Server) serve(service *DecoupledService, container awsecs.ContainerDefinition, variable string, use Use) {
	container.AddSecret(&variable, awsecs.Secret_FromSecretsManager(s.Secret, jsii.String(string(use.Field))))
	// A task reads the secret only at its start. So the deploy that restores the store, or gives it a new password,
	// must change the task definition too. Otherwise the tasks would go on writing to the old server.
	if s.login != "" {
		container.AddDockerLabel(jsii.String(storeLabel(variable)), &s.login)
	}
	groups := *service.Connections().SecurityGroups() // the service's own, or else its instances'
	if len(groups) == 0 {
		fail(service, "Uses.%s: the tasks call from their instances' security group, which is not known; give it to the Cluster", variable)
	}
	for i, group := range groups {
		if s.admitted[*group.SecurityGroupId()] {
			continue
		}
		// The processes share the group, and so the rule.
		id := fmt.Sprint("Use ", *awscdk.Names_UniqueId(s.store), " ", i)
		rule := service.main.Node().TryFindChild(&id)
		if rule == nil {
			rule = s.open(service.main, id, group)
		}
		service.resource.Node().AddDependency(rule)
	}
}
