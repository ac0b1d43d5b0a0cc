// Package movein is the wing for how a team moves to Holdfast.
//
// Importing task definitions, running services and Copilot's manifests belongs here, and so does holdfast init.
// Packages taskdef, ecsservice and copilot each convert one of those inputs, in the language of package draft.
//
// Anything that a deployed app needs does not. The wing imports what ops may.
package movein
