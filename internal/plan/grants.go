package plan

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/template"
)

const roleType = "AWS::IAM::Role"

// What a grant does for its holder.
const (
	may       = "may"
	mayNot    = "is no longer denied"
	gets      = "gets"
	boundedBy = "is no longer bounded by"
	unread    = "has a policy that cannot be resolved:"
)

// A grant is the smallest piece of an IAM policy. Its parts are identities.
type grant struct {
	source                                    string // a logical id
	holder, verb, action, resource, condition string
}

// limits reports whether it is the loss of the grant that widens access.
func (g grant) limits() bool { return g.verb == mayNot || g.verb == boundedBy }

func (g grant) covers(other grant) bool {
	return g.holder == other.holder && g.verb == other.verb && (g.condition == "" || g.condition == other.condition) &&
		matches(strings.ToLower(g.action), strings.ToLower(other.action)) && matches(g.resource, other.resource)
}

// except starts a NotAction or a NotResource, whose wildcards work the other way round.
const except = "all but "

// matches reports whether an IAM pattern takes in all that a text does, which may be a pattern too.
func matches(pattern, text string) bool {
	if pattern == text || pattern == "*" || !strings.Contains(pattern, "*") || strings.HasPrefix(pattern, except) {
		return pattern == text || pattern == "*"
	}
	matched, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$", text)
	return matched && !strings.HasPrefix(text, except)
}

// holder names a role or a group in one way, whether it is given by name, ARN or id.
func holder(v *template.Value) string {
	return strings.NewReplacer(".Arn"+closes, closes, ".GroupId"+closes, closes).Replace(identity(v))
}

// each visits the resources that exist in the version, with their evaluated properties.
func (v *version) each(visit func(c *change, properties *template.Value)) {
	if v == nil {
		return
	}
	for _, c := range v.of.all() {
		properties := c.before
		if v.isAfter {
			properties = c.after
		}
		if properties != nil {
			visit(c, properties)
		}
	}
}

func (v *version) grants() (all []grant) {
	v.each(func(c *change, p *template.Value) {
		self := v.of.symbol(c.id, "")
		add := func(holder, verb, action string, resources *template.Value) {
			for _, resource := range items(resources) {
				all = append(all, grant{source: c.id, holder: holder, verb: verb, action: action, resource: identity(resource)})
			}
		}
		holders := []string{self}
		switch c.typeName {
		case "AWS::IAM::Policy", "AWS::IAM::ManagedPolicy", "AWS::IAM::RolePolicy", "AWS::IAM::UserPolicy", "AWS::IAM::GroupPolicy":
			if c.typeName != "AWS::IAM::ManagedPolicy" || cmp.Or(p.Get("Roles"), p.Get("Users"), p.Get("Groups")) != nil {
				holders = nil
			}
			for _, key := range []string{"Roles", "Users", "Groups", "RoleName", "UserName", "GroupName"} {
				for _, attached := range items(p.Get(key)) {
					holders = append(holders, holder(attached))
				}
			}
		case roleType, "AWS::IAM::User", "AWS::IAM::Group":
			add(self, gets, "the managed policy", p.Get("ManagedPolicyArns"))
			add(self, gets, "the rights of the group", p.Get("Groups"))
			add(self, boundedBy, "the policy", p.Get("PermissionsBoundary"))
		case "AWS::IAM::UserToGroupAddition":
			for _, user := range items(p.Get("Users")) {
				add(holder(user), gets, "the rights of the group", p.Get("GroupName"))
			}
		case "AWS::Lambda::Permission":
			all = append(all, grant{c.id, identity(p.Get("Principal")), may, identity(p.Get("Action")), identity(p.Get("FunctionName")),
				strings.TrimSpace(identity(p.Get("SourceArn")) + " " + identity(p.Get("SourceAccount")) + " " + identity(p.Get("PrincipalOrgID")))})
		case template.TaskDefinitionType:
			add(self, gets, "the rights of the role", p.Get("TaskRoleArn"))
		case template.ServiceType:
			add(self, gets, "the rules of the security group", p.Get("NetworkConfiguration", "AwsvpcConfiguration", "SecurityGroups"))
		}
		for part := range p.Walk() {
			isDocument := strings.HasSuffix(part.Key, "PolicyDocument") || part.Key == "Policies" && strings.HasPrefix(c.typeName, "AWS::IAM::")
			for _, item := range items(part) {
				if isDocument && item.Kind == template.Scalar {
					add(self, unread, "", item)
				}
			}
			for _, statement := range items(part.Get("Statement")) {
				all = append(all, statementGrants(c.id, self, holders, statement)...)
			}
		}
	})
	return all
}

func statementGrants(source, self string, holders []string, statement *template.Value) (all []grant) {
	verb, ok := map[string]string{"Allow": may, "Deny": mayNot}[statement.Get("Effect").String()]
	if !ok {
		return []grant{{source: source, holder: self, verb: unread, resource: identity(statement)}}
	}
	list := func(key string) (texts []string) {
		if not := statement.Get("Not" + key); not != nil {
			return []string{except + identity(not)}
		}
		for part := range statement.Get(key).Walk() {
			if part.Kind == template.Scalar {
				texts = append(texts, identity(part))
			}
		}
		return texts
	}
	resources := list("Resource")
	if principals := list("Principal"); principals != nil { // the policy of a resource, or a role's trust
		if holders = principals; resources == nil || resources[0] == "*" {
			resources = []string{self}
		}
	}
	for _, who := range holders {
		for _, resource := range resources {
			for _, action := range list("Action") {
				all = append(all, grant{source, who, verb, action, resource, identity(statement.Get("Condition"))})
			}
		}
	}
	return all
}
