package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

const protectedShop = shop + "    protected: true\n"

var clusterStack = dev.StackName("cluster")

// firstDeployment returns an empty account, and the assembly of a protected environment.
func firstDeployment(t *testing.T) deployment {
	s := sim.New(t, sim.Options{})
	return deployment{&world{Sim: s, t: t, cdk: &sim.CDK{Account: s.Account}}, synth.Config(t, protectedShop).Copy(t)}
}

// wantProtected wants both kinds of protection, and the assembly's own templates.
func (d deployment) wantProtected() {
	d.t.Helper()
	for _, stack := range []string{"network", "cluster", "release", "service-api", "service-worker"} {
		rig.Equal(d.t, fmt.Sprint(stack, *d.Stack(dev.StackName(stack)).EnableTerminationProtection), fmt.Sprint(stack, true))
	}
	balancer := d.Resource(clusterStack, "AWS::ElasticLoadBalancingV2::LoadBalancer")
	rig.Contains(d.t, fmt.Sprint(balancer.Properties), "Key:deletion_protection.enabled Value:true")
	d.wantNothingLeft()
}

func TestFailedFirstDeployOfAProtectedStackCanBeTriedAgain(t *testing.T) {
	d := firstDeployment(t)
	d.FailResource(func(_, _, kind string, _ sandbox.Operation) error {
		if kind == "AWS::ElasticLoadBalancingV2::Listener" {
			return errors.New("the certificate is not valid")
		}
		return nil
	})
	out := d.deploy(1, "--yes")
	rig.Equal(t, d.Stack(clusterStack).StackStatus, "ROLLBACK_COMPLETE")
	rig.Equal(t, *d.Stack(dev.StackName("network")).EnableTerminationProtection, true)
	rig.Lacks(t, out.Output(), "protected=false")

	d.FailResource(nil)
	d.deploy(0, "--yes")
	d.wantProtected()
}

func TestNextDeployProtectsWhatAKilledOneCreated(t *testing.T) {
	for _, status := range []string{"CREATE_IN_PROGRESS", "CREATE_COMPLETE"} {
		t.Run(status, func(t *testing.T) {
			d := firstDeployment(t)
			d.killWhen(func() bool { return string(d.Stack(clusterStack).StackStatus) == status })
			d.deploy(1, "--yes")
			rig.Equal(t, *d.Stack(clusterStack).EnableTerminationProtection, false)
			d.network = nil
			d.deploy(0, "--yes")
			d.wantProtected()
		})
	}
}

func TestNewServiceIsProtectedBeforeItsWaitingReleaseAndOthersStayProtected(t *testing.T) {
	d := firstDeployment(t)
	d.deploy(0, "--yes")
	config := rig.Edit(t, protectedShop, "  worker:", "  web: {image: {ecr: shop/api}}\n  worker:")
	d.folder = synth.Config(t, rig.Edit(t, config, "count: 2", "count: 3")).Copy(t)
	d.push("v1")
	var protection []string
	var request int64
	d.cdk.Prepared = func(stack assembly.Stack) {
		protection = append(protection, fmt.Sprint(stack.Name[len("shop-dev-"):], " ", stack.Protected))
		if stack.Name == web.StackName() && request == 0 {
			request = d.Request(web, "v1")
		} else if stack.Name == web.StackName() {
			d.Advance(time.Minute)
			rig.Equal(t, d.Status(web).State, record.Waiting)
		}
	}
	d.deploy(0, "--yes")
	rig.Equal(t, strings.Join(protection, ", "), "release true, service-api true, service-web false, service-web true")
	rig.Equal(t, d.Await(web, request).State, record.Succeeded)
}
