// Package cloud is the wing for the calls to AWS that the controller and the verbs share.
//
// Reading and writing Parameter Store, and reading stacks, tasks, registries and logs, belong here.
//
// Deciding what to do about an answer does not. The wing imports only model.
package cloud
