package plan

import (
	"cmp"
	"slices"
)

// A cleaner is a custom resource of the CDK's that deletes what a store holds.

// emptiers maps the cleaners that empty a store when they are deleted to the tag which the store must have by then.
var emptiers = map[string]string{
	"Custom::S3AutoDeleteObjects": "aws-cdk:auto-delete-objects",
	"Custom::ECRAutoDeleteImages": "aws-cdk:auto-delete-images",
}

// reviewNewCleaner reports one that deletes from a store which is not new.
func (s *stack) reviewNewCleaner(c *change) {
	get := c.after.Get
	store := cmp.Or(get("BucketName"), get("DestinationBucketName"), get("RepositoryName"), get("LogGroupName")).line()
	if store == nil || store.change() == differs {
		return
	}
	switch days := get("RetentionInDays"); {
	case emptiers[c.typeName] != "":
		s.report(&s.Dangers, ProtectionRemoved, c.id, "%s will empty %s when that is deleted. Until this deploy, its contents prevent its deletion",
			c.label(), store)
	case c.typeName == "Custom::LogRetention" && days != nil:
		s.report(&s.Dangers, ExpiryAdded, c.id, "%s sets the retention of %s to %s days. Older events will be deleted", c.label(), store, days)
	case c.typeName == "Custom::CDKBucketDeployment" && get("Prune").String() != no:
		s.report(&s.Dangers, ExpiryAdded, c.id, "%s deletes the objects in %s that its sources lack. To keep them, turn Prune off",
			c.label(), store)
	}
}

// reviewDeletedCleaner reports one that goes while its store stays, as when a construct is moved and only the store keeps its id.
func (s *stack) reviewDeletedCleaner(c *change) {
	tag, properties := emptiers[c.typeName], c.old.Get("Properties")
	id := cmp.Or(properties.Get("BucketName", "Ref"), properties.Get("RepositoryName", "Ref")).String()
	if tag == "" || s.after.at("Resources", id) == nil {
		return
	}
	store := s.change(id)
	if slices.ContainsFunc(store.after.Get("Tags").items(), func(t *value) bool { return t.Get("Key").String() == tag }) {
		s.report(&s.Dangers, StatefulDeleted, c.id, "%s is deleted, and then empties %s. Keep its logical id, or first deploy "+
			"the store without automatic deletion", c.label(), store.label())
	}
}
