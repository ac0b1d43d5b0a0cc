// Package engine is the wing for the controller.
//
// What happens to a release, a job or a preview with nobody there belongs here. Packages machine, heldcount, jobwatch
// and slotwatch decide, as pure functions that import only model. Package controller reads the world for them and
// acts, and may import cloud.
//
// README.md has the mechanisms that span these packages, and the diagram of a request's phases.
//
// Anything that a verb needs does not: the CLI and the controller meet only in the records.
package engine
