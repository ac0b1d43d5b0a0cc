package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// reviewServers reports what an update in place does to a database or a cache, be it a store or not.
func (s *stack) reviewServers() {
	for _, c := range s.all(databaseType, cacheType) {
		if !c.stays() || c.action == replaced {
			continue
		}
		s.reviewPassword(c)
		if c.typeName == cacheType {
			s.reviewFailover(c)
		} else {
			s.reviewStorage(c)
		}
		if v := c.versions(); v.order() > 0 {
			s.report(&s.Dangers, ChangeRefused, c.id, "the version of %s falls from %s to %s. AWS refuses that, so the deploy will fail. "+
				"Keep the version, or copy the data into a new %s", c.label(), v.was, v.will, storeNouns[c.typeName])
		} else {
			s.noteInterruption(c)
		}
	}
}

func (c *change) changesPassword() bool {
	return slices.ContainsFunc([]string{"MasterUserPassword", "AuthToken"}, func(property string) bool {
		return slices.Contains(c.changed, property) && c.before.Get(property) != nil && c.after.Get(property) != nil
	})
}

func (s *stack) reviewPassword(c *change) {
	if !c.changesPassword() {
		return
	}
	var rewritten []string
	for _, secret := range s.all(secretType) {
		if secret.rewritesSecret() && s.mentions(secret.after, c.id) {
			rewritten = append(rewritten, secret.id)
		}
	}
	f := s.report(&s.Dangers, PasswordChanged, c.id, "%s gets a new password, and new connections with the old one can fail", c.label())
	s.askForRestart(f, "the old one", rewritten...)
}

func (s *stack) reviewStorage(c *change) {
	was, will := c.before.Get("AllocatedStorage").String(), c.after.Get("AllocatedStorage").String()
	switch {
	case length(will) < length(was):
		s.report(&s.Dangers, ChangeRefused, c.id, "the storage of %s falls from %s to %s GiB. RDS cannot shrink a disk, "+
			"so the deploy will fail. Keep the size, or copy the data into a new database", c.label(), was, will)
	case length(will) > length(was) && length(will) < length(c.before.Get("MaxAllocatedStorage").String()):
		s.report(&s.Notes, ChangeRefused, c.id, "the storage of %s rises to %s GiB. "+
			"The deploy fails if RDS has grown the disk beyond that by itself", c.label(), will)
	}
}

// reviewFailover reports a cache that gains its first replica and failover at once, or loses both.
func (s *stack) reviewFailover(c *change) {
	alone, redundant := c.before, c.after
	if alone.Get("AutomaticFailoverEnabled").String() == yes {
		alone, redundant = redundant, alone
	}
	nodes, err := strconv.Atoi(redundant.Get("NumCacheClusters").String())
	failsOver := err == nil && nodes > 1 && redundant.Get("AutomaticFailoverEnabled").String() == yes
	if !failsOver || alone.Get("NumCacheClusters").String() != "1" {
		return
	}
	between := fmt.Sprintf("NumCacheClusters %d, and neither failover nor Multi-AZ", nodes)
	if s.after.store.includes(c.id) {
		between = fmt.Sprintf(`"replicas: %d" and "failover: false"`, nodes-1)
	}
	s.report(&s.Unknown, ChangeRefused, c.id, "%s changes between no replica and failover in one deploy, which has failed on AWS. "+
		"First deploy it with %s. Then deploy this", c.label(), between)
}

// mayRestart lists the properties of which only some changes restart a database.
var mayRestart = []string{"CACertificateIdentifier", "DBParameterGroupName", "DedicatedLogVolume", "NetworkType", "StorageType"}

// noteInterruption notes the changes for which AWS's reference gives downtime.
func (s *stack) noteInterruption(c *change) {
	var certain, possible []string
	note := func(list *[]string, property, what string) {
		if slices.Contains(c.changed, property) {
			*list = append(*list, what)
		}
	}
	v, does, may := c.versions(), "restarts", "may restart"
	if v.order() < 0 {
		certain = append(certain, "version "+v.will)
	} else {
		note(&possible, "EngineVersion", "version "+cmp.Or(v.will, "change"))
	}
	if c.typeName == cacheType {
		does, may = "drops its connections", "may drop its connections"
		note(&certain, "CacheNodeType", "another node type")
		note(&possible, "CacheParameterGroupName", "another parameter group")
	} else {
		note(&certain, "DBInstanceClass", "another instance type")
		note(&certain, "Port", "another port")
		if days := "BackupRetentionPeriod"; c.before.Get(days).String() == "0" {
			note(&certain, days, "turning backups on")
		} else if c.after.Get(days).String() == "0" {
			note(&certain, days, "turning backups off")
		}
		for _, property := range mayRestart {
			note(&possible, property, "another "+property)
		}
		for _, group := range s.all(parameterGroupTypes...) {
			if slices.Contains(group.changed, "Parameters") && s.mentions(c.after.Get("DBParameterGroupName"), group.id) {
				possible = append(possible, "the change to its parameters")
			}
		}
	}
	causes, verb := certain, does
	if certain == nil {
		causes, verb = possible, may
	}
	if causes == nil {
		return
	}
	if c.after.Get("ApplyImmediately").String() == no {
		verb += " in its next maintenance window"
	}
	s.report(&s.Notes, Interrupted, c.id, "%s %s, because of %s%s", c.label(), verb, strings.Join(causes, " and "), c.upgradeCaveat())
}

func (c *change) upgradeCaveat() string {
	v := c.versions()
	// How many numbers of a version make its major version.
	major := map[string]int{"postgres": 1, "mysql": 2, "mariadb": 2}[c.after.Get("Engine").String()]
	switch was, will := numbersIn(v.was), numbersIn(v.will); {
	case v.order() < 0 && c.typeName == cacheType:
		return ". An upgrade cannot be undone"
	case v.order() < 0 && major > 0 && !slices.Equal(was[:min(major, len(was))], will[:min(major, len(will))]):
		return ". A major upgrade cannot be undone, not even by a rollback of the stack"
	case v.order() == 0 && len(was) != len(will) && min(len(was), len(will)) > 0 && c.typeName == databaseType:
		return ". RDS may refuse version " + v.will + " if the database already runs a later minor one"
	}
	return ""
}

// versions are those of an engine before and after the deploy. Either is "" if it is not known.
type versions struct{ was, will string }

func (c *change) versions() versions {
	v := versions{c.before.Get("EngineVersion").Text().known(), c.after.Get("EngineVersion").Text().known()}
	if slices.Contains(c.changed, "Engine") { // another engine's numbers do not compare
		v.was = ""
	}
	return v
}

// order compares the numbers that both versions have, so 17 is neither before 17.9 nor after it.
func (v versions) order() int {
	was, will := numbersIn(v.was), numbersIn(v.will)
	both := min(len(was), len(will))
	return slices.Compare(was[:both], will[:both])
}

// numbersIn returns those with which a version starts.
func numbersIn(version string) (numbers []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			break
		}
		numbers = append(numbers, n)
	}
	return numbers
}
