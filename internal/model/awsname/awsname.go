// Package awsname knows what AWS's names imply: regions, ARNs, the names of secrets and the CDK's construct ids.
// It imports no SDK, so that the config can ask it too.
package awsname

import (
	"strings"
)

// Partition returns the second part of the ARNs in a region, or "" if the region is not given or its partition not public.
func Partition(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	case region == "", strings.Contains(region, "-iso"), strings.HasPrefix(region, "eusc-"):
		return ""
	}
	return "aws"
}

// A Place is an account and a region.
type Place struct{ Partition, Account, Region string }

// PlaceOf returns a region of the account of a caller, given by its ARN.
func PlaceOf(caller, region string) Place {
	_, place, _, _ := splitARN(caller)
	place.Region = region
	return place
}

// splitARN takes apart arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE.
func splitARN(text string) (service string, place Place, resource string, ok bool) {
	parts := strings.SplitN(text, ":", 6)
	if len(parts) < 6 || parts[0] != "arn" {
		return "", Place{}, "", false
	}
	return parts[2], Place{Partition: parts[1], Region: parts[3], Account: parts[4]}, parts[5], true
}
