package plan

import "slices"

// A Kind says in a word what a finding is about. Users meet it in the JSON and in deploy --allow, so
// none is ever renamed.
type Kind string

// DangerKinds lists, in order, the kinds that a danger can have. docs/deploying.md explains each.
var DangerKinds []Kind

// danger declares a kind that stops a deploy when it is among a plan's Dangers. The same kind can also be
// unknown, where the plan cannot tell, or a note, where the case is harmless.
func danger(kind Kind) Kind {
	DangerKinds = append(DangerKinds, kind)
	slices.Sort(DangerKinds)
	return kind
}

// The dangers to resources and stacks.
var (
	ServiceReplaced       = danger("service-replaced")
	ServiceDeleted        = danger("service-deleted")
	ExportInUse           = danger("export-in-use")
	ExportMissing         = danger("export-missing")
	ReleaseInProgress     = danger("release-in-progress")
	StackBusy             = danger("stack-busy")
	StackStuck            = danger("stack-stuck")
	StackAbandoned        = danger("stack-abandoned")
	StackNameClash        = danger("stack-name-clash")
	SettingStays          = danger("setting-stays")
	ClusterSettingRemoved = danger("cluster-setting-removed")
	StackRole             = danger("stack-role")
	PreviewClosed         = danger("preview-closed")
	ChangeRefused         = danger("change-refused")
)

// The dangers to data.
var (
	StatefulReplaced       = danger("stateful-replaced")
	StatefulDeleted        = danger("stateful-deleted")
	StoreSwitched          = danger("store-switched")
	RetentionShortened     = danger("retention-shortened")
	ExpiryAdded            = danger("expiry-added")
	DeletionPolicyWeakened = danger("deletion-policy-weakened")
	ProtectionRemoved      = danger("protection-removed")
)

// The dangers to images and secrets.
var (
	ImageParameterRenamed  = danger("image-parameter-renamed")
	ImageParameterNone     = danger("image-parameter-none")
	ImageParameterMissing  = danger("image-parameter-missing")
	PullGrantLost          = danger("pull-grant-lost")
	SecretMissing          = danger("secret-missing")
	PasswordChanged        = danger("password-changed")
	ConnectionChanged      = danger("connection-changed")
	ReleasedSidecarChanged = danger("released-sidecar-changed")
	SidecarImageMissing    = danger("sidecar-image-missing")
)

// The dangers to routes and the network.
var (
	RouteBeforeRelease    = danger("route-before-release")
	RoutePriorityInUse    = danger("route-priority-in-use")
	RouteHandedOver       = danger("route-handed-over")
	TargetGroupInUse      = danger("target-group-in-use")
	NetworkModeChanged    = danger("network-mode-changed")
	TargetGroupReplaced   = danger("target-group-replaced")
	EgressRemoved         = danger("egress-removed")
	ServiceStillCalled    = danger("service-still-called")
	SecurityRuleInUse     = danger("security-rule-in-use")
	WeightedRuleRewritten = danger("weighted-rule-rewritten")
	EdgeSwitched          = danger("edge-switched")
	ListenerPortInUse     = danger("listener-port-in-use")
)

// The resets. A plan shows them as a [Verdict], and deploy --allow takes them by these names.
const (
	ImageReset Kind = "image-reset"
	CountReset Kind = "count-reset"
)

// The kinds that are only ever unknown.
const (
	NotCompared           Kind = "not-compared"
	HasTransform          Kind = "transform"
	UnknownType           Kind = "unknown-type"
	UnresolvedValue       Kind = "unresolved"
	ParameterMissing      Kind = "parameter-missing"
	ExportChanges         Kind = "export-changes"
	MayBeReplaced         Kind = "may-be-replaced"
	StatefulMayBeReplaced Kind = "stateful-may-be-replaced"
	ServiceMayBeReplaced  Kind = "service-may-be-replaced"
	ServiceMayBeDeleted   Kind = "service-may-be-deleted"
)

// The kinds of access that widens.
const (
	IAMAccess     Kind = "iam"
	NetworkAccess Kind = "security-group"
)

// The kinds that are only ever notes.
const (
	ResourceReplaced     Kind = "replaced"
	ResourceRetained     Kind = "retained"
	JobRemoved           Kind = "job-removed"
	MigrationRemoved     Kind = "migration-removed"
	SmokeTestRemoved     Kind = "smoke-test-removed"
	InstanceRemoved      Kind = "instance-removed"
	Interrupted          Kind = "interrupted"
	InstancesStay        Kind = "instances-stay"
	AddressReleased      Kind = "address-released"
	RouteChanged         Kind = "route-changed"
	InsightsTurnedOff    Kind = "insights-turned-off"
	ProtectedFirstDeploy Kind = "protected-first-deploy"
)

// The kinds of drift.
const (
	ImageDrift Kind = "image"
	CountDrift Kind = "count"
)
