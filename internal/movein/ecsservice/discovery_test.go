package ecsservice

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/text/term"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// The sandbox does not model Service Connect, so these answers are written by hand.
func TestServiceConnectCallerKeepsItsNamespaceAndAServerMoves(t *testing.T) {
	connected := func(name string, served ...types.ServiceConnectService) *existing.Service {
		return &existing.Service{
			Service: types.Service{ServiceName: &name, LaunchType: types.LaunchTypeFargate, DesiredCount: 1},
			Connect: &types.ServiceConnectConfiguration{Enabled: true, Namespace: new("old"), Services: served},
			Definition: &ecs.DescribeTaskDefinitionOutput{TaskDefinition: &types.TaskDefinition{
				Family: &name, Cpu: new("256"), Memory: new("512"), NetworkMode: types.NetworkModeAwsvpc,
				ContainerDefinitions: []types.ContainerDefinition{{
					Name: &name, Image: new("ghcr.io/acme/" + name + ":1"), PortMappings: []types.PortMapping{{ContainerPort: new(int32(80)), Name: new("http")}},
				}},
			}},
		}
	}
	result, _, err := Import(&existing.Cluster{
		Name: "main", Region: "eu-west-1", Account: "111122223333",
		Services: []*existing.Service{connected("caller"), connected("server", types.ServiceConnectService{PortName: new("http")})},
	}, draft.Options{App: "shop"}, term.Commands{})
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := config.Parse(config.DefaultFile, result.YAML)
	if err != nil {
		t.Fatal(err)
	}
	env := parsed.Environments["dev"]
	rig.Alike(t, fmt.Sprint(env.Services["caller"].Overrides.Service), "map[ServiceConnectConfiguration:map[Enabled:true Namespace:old]]")
	rig.Alike(t, fmt.Sprint(env.Services["server"].Discovery, " ", env.Namespace), "serviceConnect dev.shop.internal")
	rig.Alike(t, strings.Contains(fmt.Sprint(result.Notes), "aws ecs list-services-by-namespace --namespace old"), true)
}
