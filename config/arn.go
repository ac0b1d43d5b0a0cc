package config

import (
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/model/awsname"
)

var roleName = regexp.MustCompile(`^role/([!-~]+/)?[\w+=,.@-]{1,64}$`)

// partition returns the second part of the environment's ARNs, or "" in a region whose partition is not public.
func (e *Environment) partition() string {
	partition := awsname.Partition(e.Region)
	if partition == "aws" && !regionName.MatchString(e.Region) {
		return ""
	}
	return partition
}

// checkARN wants the ARN of one kind of resource that the environment can use.
func (e *Environment) checkARN(p place, arn, service, resource string) {
	if importMark.MatchString(arn) {
		return
	}
	parts, global := strings.SplitN(strings.ReplaceAll(arn, deployAccount, someAccount), ":", 6), service == "iam"
	shared := service == "kms" || service == "secretsmanager" // these can be opened to another account
	switch {
	case len(parts) < 6 || parts[0] != "arn" || parts[2] != service || !accountID.MatchString(parts[4]) ||
		!strings.HasPrefix(parts[5], resource) || global && !roleName.MatchString(parts[5]):
		region := "REGION"
		if global {
			region = ""
		}
		p.addf("%q is not the right kind of ARN; use one like arn:aws:%s:%s:ACCOUNT:%s…", arn, service, region, resource)
	case global && parts[3] != "":
		p.addf("an IAM ARN has no region; write arn:%s:iam::%s:%s", parts[1], parts[4], parts[5])
	case !global && parts[3] == "":
		p.addf("this ARN lacks its region; write arn:%s:%s:%s:%s:%s", parts[1], service, e.Region, parts[4], parts[5])
	case !global && parts[3] != e.Region && regionName.MatchString(e.Region):
		p.addf("this ARN is in %s, but the environment is in %s; use one from the environment's region", parts[3], e.Region)
	case e.partition() != "" && parts[1] != e.partition():
		p.addf("ARNs in %s start with arn:%s:; use an ARN from that partition", e.Region, e.partition())
	case !shared && accountID.MatchString(e.Account) && parts[4] != e.Account:
		p.addf("this is in the account %s, but AWS requires it to be in the environment's account, %s; use one from that account", parts[4], e.Account)
	}
}
