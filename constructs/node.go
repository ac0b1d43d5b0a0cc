package constructs

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"os"

	"github.com/aws/jsii-runtime-go"
)

const (
	// jsiiOptions are those that jsii gives Node if NODE_OPTIONS is not set.
	jsiiOptions = "--max-old-space-size=4069"

	silenceBanner = "JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION"
)

//go:embed node.js
var tuning []byte

// prepareNode sets the environment of the Node process in which the CDK will run.
func prepareNode() {
	tune := "--import data:text/javascript;base64," + base64.StdEncoding.EncodeToString(tuning)
	_ = os.Setenv("NODE_OPTIONS", cmp.Or(os.Getenv("NODE_OPTIONS"), jsiiOptions)+" "+tune)
	if _, set := os.LookupEnv(silenceBanner); !set {
		_ = os.Setenv(silenceBanner, "20") // the cdk command has already said so, if Node is old
	}
	// With its default of eight arenas a core, glibc keeps about 50 MiB that V8's compiler threads have freed.
	_ = os.Setenv("MALLOC_ARENA_MAX", cmp.Or(os.Getenv("MALLOC_ARENA_MAX"), "2"))
	jsii.Close() // jsii copied the environment at start-up; this makes it do so again
}
